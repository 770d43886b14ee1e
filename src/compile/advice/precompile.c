/* Precompiled headers: which units can share one, and what is best put in it. */
#include "compile/advice/edits.h"

#include <math.h>

#define CANDIDATES_MAX 64
#define HEADERS_MAX 16
// A header joins the set if it adds this share to what the set saves.
#define LEAST_GAIN 0.01

/** As shares of the time to parse a header. */
struct pch_costs {
	double build, load;
	double load_unused; // In a unit that did not include it.
};

// clang reads only what a unit uses. gcc writes out, and reads back, all of its memory.
static const struct pch_costs clang_costs = { 1.1, 0.2, 0.05 }, gcc_costs = { 2.5, 0.2, 0.2 };

/** A file, among the units that share a precompiled header. */
struct content {
	double cost; // Summed over its users.
	double gain; // From having it in the precompiled header.
	uint32_t users;
	const struct build_reach *reach; // Of the user that has the most files.
	uint32_t node; // In that.
	bool named; // One of the project's files includes it.
	bool varies; // It does not come out the same in all its users.
};

static const struct pch_costs *costs_of(const struct build_whatif *whatif,
					const struct whatif_edit *edit)
{
	return whatif->units.items[edit->units.items[0]].compiler == COMPILER_CLANG ? &clang_costs :
										      &gcc_costs;
}

static void add_user(const struct build_whatif *whatif, const struct build_reach *reach,
		     struct content *files)
{
	for (uint32_t i = 0; i < reach->count; i++) {
		const struct reach_node *node = &reach->nodes[i];
		for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++)
			files[reach->nodes[reach->edges[edge].to].file].named |=
				whatif->files.items[node->file].own && reach->edges[edge].line;
		if (!i)
			continue;
		struct content *file = &files[node->file];
		file->cost += node->cost;
		file->users++;
		file->varies |= file->reach && file->reach->nodes[file->node].lines != node->lines;
		if (!file->reach || reach->count > file->reach->count) {
			file->reach = reach;
			file->node = i;
		}
	}
}

static struct content *collect_contents(const struct build_whatif *whatif,
					const struct whatif_edit *edit)
{
	const struct pch_costs *costs = costs_of(whatif, edit);
	struct content *files = allocate(whatif->files.count, sizeof(*files));
	for (size_t i = 0; i < edit->units.count; i++)
		add_user(whatif, &whatif->units.items[edit->units.items[i]].reach, files);
	for (struct content *file = files; file < files + whatif->files.count; file++) {
		double others = (double)edit->units.count - file->users;
		if (file->users)
			file->gain = file->cost * (1 - costs->load) -
				     file->cost / file->users *
					     (costs->build + others * costs->load_unused);
	}
	return files;
}

/** The gain from a header and all that it leads to, but for what is `held`. It may `take` them. */
static double gain_of(const struct content *files, uint32_t header, bool *held, bool take)
{
	const struct build_reach *reach = files[header].reach;
	if (!reach)
		return 0;
	AUTO_FREE bool *marks = allocate(reach->count, sizeof(bool));
	build_reach_mark(reach, files[header].node, NULL, marks);
	double gain = 0;
	for (uint32_t i = 1; i < reach->count; i++) {
		uint32_t file = reach->nodes[i].file;
		gain += marks[i] && !held[file] ? files[file].gain : 0;
		held[file] |= marks[i] && take;
	}
	return gain;
}

bool *precompile_contents(const struct build_whatif *whatif, const struct whatif_edit *edit)
{
	AUTO_FREE struct content *files = collect_contents(whatif, edit);
	bool *held = allocate(whatif->files.count, sizeof(bool));
	for (size_t i = 0; i < edit->headers.count; i++)
		gain_of(files, edit->headers.items[i], held, true);
	return held;
}

void precompile_estimate(const struct build_whatif *whatif, struct whatif_edit *edit)
{
	if (!edit->units.count)
		return;
	const struct pch_costs *costs = costs_of(whatif, edit);
	AUTO_FREE struct content *files = collect_contents(whatif, edit);
	AUTO_FREE bool *held = precompile_contents(whatif, edit);
	double whole = 0;
	for (size_t i = 0; i < whatif->files.count; i++)
		whole += held[i] ? files[i].cost / files[i].users : 0;
	for (size_t i = 0; i < edit->units.count; i++) {
		const struct build_reach *reach = &whatif->units.items[edit->units.items[i]].reach;
		double spared = 0, unused = whole;
		for (const struct reach_node *node = reach->nodes + 1;
		     node < reach->nodes + reach->count; node++) {
			spared += held[node->file] ? node->cost : 0;
			unused -= held[node->file] ?
					  files[node->file].cost / files[node->file].users :
					  0;
		}
		edit->traced += spared;
		whatif_edit_add_part(edit, edit->units.items[i],
				     spared * (1 - costs->load) - unused * costs->load_unused);
	}
	edit->once = whole * costs->build;
	edit->cpu -= edit->once;
}

struct candidate {
	double rank;
	uint32_t file;
	const char *name;
};

static int by_rank(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	return a->rank != b->rank ? COMPARE(b->rank, a->rank) : strcmp(a->name, b->name);
}

/** Bring to the front those that add most, one after another. Returns how many are worth it. */
static size_t pick_greedily(const struct content *files, bool *held, struct candidate *candidates,
			    size_t count)
{
	size_t picked = 0;
	for (double total = 0; picked < LESSER(count, HEADERS_MAX); picked++) {
		for (size_t i = picked; i < count; i++)
			candidates[i].rank = gain_of(files, candidates[i].file, held, false);
		qsort(candidates + picked, count - picked, sizeof(*candidates), by_rank);
		count = LESSER(count, CANDIDATES_MAX);
		if (candidates[picked].rank <= LEAST_GAIN * total)
			break;
		total += gain_of(files, candidates[picked].file, held, true);
	}
	return picked;
}

void precompile_name(const struct build_whatif *whatif, struct whatif_edit *edit)
{
	free(edit->target);
	edit->target = format("%s", "");
	for (size_t i = 0; i < edit->headers.count; i++)
		format_append(&edit->target, "%s%s", i ? ", " : "",
			      whatif_name(whatif, edit->headers.items[i]));
	if (whatif->targets.count > 1)
		format_append(&edit->target, " (%s)",
			      whatif->targets.items[edit->targets.items[0]].name);
}

void precompile_choose(const struct build_whatif *whatif, struct whatif_edit *edit, bool with_own)
{
	AUTO_FREE struct content *files = collect_contents(whatif, edit);
	AUTO_FREE bool *held = allocate(whatif->files.count, sizeof(bool));
	AUTO_FREE struct candidate *candidates = allocate(whatif->files.count, sizeof(*candidates));
	size_t count = 0;
	for (uint32_t i = 0; i < whatif->files.count; i++) {
		const struct whatif_file *file = &whatif->files.items[i];
		if (files[i].named && files[i].users > 1 && whatif_is_header(file->path) &&
		    (!file->own || (with_own && !files[i].varies && !file->generated)))
			candidates[count++] = (struct candidate){ 0, i, whatif_name(whatif, i) };
	}
	count = pick_greedily(files, held, candidates, count);

	// In the order in which the units read them, and without those that an earlier one
	// includes.
	for (size_t i = 0; i < count; i++)
		candidates[i].rank = -(double)files[candidates[i].file].node;
	qsort(candidates, count, sizeof(*candidates), by_rank);
	memset(held, 0, whatif->files.count * sizeof(bool));
	edit->headers.count = 0;
	for (size_t i = 0; i < count; i++) {
		if (!held[candidates[i].file])
			VECTOR_PUSH(&edit->headers, candidates[i].file);
		gain_of(files, candidates[i].file, held, true);
	}
	precompile_name(whatif, edit);
}

/** The options that a target's precompiled header would have; BUILD_NONE if it has one already. */
static uint32_t flags_of(const struct build_whatif *whatif, const struct whatif_target *target)
{
	for (size_t i = 0; i < target->units.count; i++) {
		const struct whatif_unit *unit = &whatif->units.items[target->units.items[i]];
		if (unit->uses_pch || unit->makes_pch)
			return BUILD_NONE;
	}
	uint32_t flags = whatif_usual_flags(whatif, target, "CXX");
	return flags != BUILD_NONE ? flags : whatif_usual_flags(whatif, target, "C");
}

/** Only a program can borrow another target's header with no risk of a circle of dependencies. */
static bool can_borrow(const struct build_whatif *whatif, const struct whatif_target *target,
		       uint32_t flags)
{
	for (size_t i = 0; i < target->units.count; i++) {
		if (whatif->units.items[target->units.items[i]].flags != flags)
			return false;
	}
	return target->is_program;
}

static void add_target(const struct build_whatif *whatif, uint32_t number, uint32_t flags,
		       struct whatif_edit *edit)
{
	const struct whatif_target *target = &whatif->targets.items[number];
	VECTOR_PUSH(&edit->targets, number);
	for (size_t i = 0; i < target->units.count; i++) {
		const struct whatif_unit *unit = &whatif->units.items[target->units.items[i]];
		whatif_numbers *list = unit->flags == flags ? &edit->units : &edit->skipped;
		VECTOR_PUSH(list, target->units.items[i]);
	}
}

/** An edit with no headers yet for each set of targets that can share one. */
static void find_groups(const struct build_whatif *whatif, whatif_edit_list *ret)
{
	AUTO_FREE size_t *lenders =
		allocate(intern_count(&whatif->flag_sets), sizeof(size_t)); // From 1.
	for (uint32_t i = 0; i < whatif->targets.count; i++) {
		uint32_t flags = flags_of(whatif, &whatif->targets.items[i]);
		if (flags == BUILD_NONE)
			continue;
		if (!lenders[flags] || !can_borrow(whatif, &whatif->targets.items[i], flags)) {
			VECTOR_PUSH(ret, whatif_edit_blank(ACTION_PRECOMPILE));
			lenders[flags] = ret->count;
		}
		add_target(whatif, i, flags, &ret->items[lenders[flags] - 1]);
	}
}

/** Move the group to `ret`, leaving it blank. */
static void keep(struct whatif_edit *group, whatif_edit_list *ret)
{
	VECTOR_PUSH(ret, *group);
	*group = whatif_edit_blank(ACTION_PRECOMPILE);
}

void precompile_suggest(const struct build_whatif *whatif, whatif_edit_list *ret)
{
	CLEANUP(whatif_edits_deinit) whatif_edit_list groups = { 0 };
	find_groups(whatif, &groups);
	for (size_t i = 0; i < groups.count; i++) {
		if (groups.items[i].units.count < 2)
			continue;
		precompile_choose(whatif, &groups.items[i], true);
		precompile_estimate(whatif, &groups.items[i]);
		if (groups.items[i].cpu > 0)
			keep(&groups.items[i], ret);
	}
}

/** The one with the shortest name, since "regex" is not "pmr/regex". */
static uint32_t find_file(const struct build_whatif *whatif, const char *typed)
{
	uint32_t best = BUILD_NONE;
	for (uint32_t file = 0; file < whatif->files.count; file++) {
		const char *name = whatif_name(whatif, file);
		if (whatif_is_named(name, str_from(typed)) &&
		    (best == BUILD_NONE || strlen(name) < strlen(whatif_name(whatif, best))))
			best = file;
	}
	return best;
}

struct error *precompile_ask(const struct build_whatif *whatif, const struct strings *names,
			     whatif_edit_list *ret)
{
	CLEANUP(whatif_edits_deinit) whatif_edit_list groups = { 0 };
	find_groups(whatif, &groups);
	for (size_t i = 0; i < names->count; i++) {
		uint32_t file = find_file(whatif, names->items[i]);
		if (file == BUILD_NONE)
			return error_failed("--precompile: the build includes no header '%s'",
					    names->items[i]);
		for (size_t j = 0; j < groups.count; j++)
			VECTOR_PUSH(&groups.items[j].headers, file);
	}
	bool pays = false;
	for (size_t i = 0; i < groups.count; i++) {
		precompile_name(whatif, &groups.items[i]);
		precompile_estimate(whatif, &groups.items[i]);
		pays |= groups.items[i].cpu > 0;
	}
	// Where it pays nowhere, say what it would cost.
	size_t before = ret->count;
	for (size_t i = 0; i < groups.count; i++) {
		if (pays ? groups.items[i].cpu > 0 : groups.items[i].traced > 0)
			keep(&groups.items[i], ret);
	}
	if (ret->count > before)
		return NULL;
	return error_failed(
		"--precompile: '%s' takes no time in any target that could have a precompiled "
		"header and has none yet; nvcc has no such headers",
		names->items[0]);
}
