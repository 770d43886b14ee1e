/* The edits that `whatif` weighs, and the CPU time that each would save in each unit. */
#include "compile/advice/whatif.h"
#include "util/number.h"

#include <math.h>

// As shares of the time to parse the headers: to load them once precompiled, and to precompile.
#define LOAD_SHARE 0.2
#define PRECOMPILE_SHARE 1.1
#define PRECOMPILE_CANDIDATES 24
// A header joins the suggested set if it adds this share to what the set saves.
#define SET_GAIN 0.02
#define SPLIT_CANDIDATES 10

typedef VECTOR(uint32_t) numbers;

static void discard(struct whatif_saving *saving)
{
	free(saving->target);
	free(saving->parts.items);
}

void whatif_savings_deinit(whatif_saving_list *savings)
{
	for (size_t i = 0; i < savings->count; i++)
		discard(&savings->items[i]);
	free(savings->items);
}

static struct whatif_saving blank(enum whatif_action action)
{
	return (struct whatif_saving){ .action = action, .file = BUILD_NONE, .wall = NAN };
}

static void add_part(struct whatif_saving *saving, size_t unit, double cpu)
{
	VECTOR_PUSH(&saving->parts, (struct whatif_part){ (uint32_t)unit, cpu });
	saving->cpu += cpu;
}

static const char *file_name(const struct build_whatif *whatif, uint32_t file)
{
	return intern_get(&whatif->files, file).data;
}

static void suggest_removals(const struct build_whatif *whatif, whatif_saving_list *ret)
{
	CLEANUP(lvr_intern_deinit) struct intern known = { 0 };
	size_t first = ret->count;
	for (size_t unit = 0; unit < whatif->units.count; unit++) {
		const struct build_reach *reach = &whatif->units.items[unit].reach;
		AUTO_FREE double *worth = reach->count ? build_reach_worth(reach) : NULL;
		for (uint32_t i = 0; i < reach->count; i++) {
			const struct reach_node *from = &reach->nodes[i];
			for (uint32_t edge = from->first_edge;
			     whatif->editable.items[from->file] && edge < from[1].first_edge;
			     edge++) {
				const struct reach_node *to = &reach->nodes[reach->edges[edge].to];
				const uint32_t ends[2] = { from->file, to->file };
				if (!reach->edges[edge].line)
					continue;
				size_t number = first + intern_number(&known, STR_OF(ends));
				if (number == ret->count) {
					struct whatif_saving saving = blank(ACTION_REMOVE_INCLUDE);
					saving.target =
						format("%s -> %s", file_name(whatif, ends[0]),
						       file_name(whatif, ends[1]));
					saving.file = ends[0];
					saving.line = reach->edges[edge].line;
					saving.header = ends[1];
					VECTOR_PUSH(ret, saving);
				}
				add_part(&ret->items[number], unit, worth[edge]);
				ret->items[number].traced += to->traced;
			}
		}
	}
}

static bool is_in_group(const struct whatif_unit *unit, uint32_t flags)
{
	return unit->can_precompile && unit->flags == flags && unit->reach.count;
}

/** A file, among the units with one set of flags. */
struct content {
	double cost; // Summed over its users.
	uint32_t users;
	bool precompiled;
};

static void collect_contents(const struct build_whatif *whatif, uint32_t flags, const bool *chosen,
			     struct content *files)
{
	for (size_t unit = 0; unit < whatif->units.count; unit++) {
		const struct build_reach *reach = &whatif->units.items[unit].reach;
		if (!is_in_group(&whatif->units.items[unit], flags))
			continue;
		AUTO_FREE bool *marks = allocate(reach->count, sizeof(bool));
		for (uint32_t i = 1; i < reach->count; i++) {
			if (chosen[reach->nodes[i].file])
				build_reach_mark(reach, i, NULL, marks);
		}
		for (uint32_t i = 1; i < reach->count; i++) {
			struct content *file = &files[reach->nodes[i].file];
			file->cost += reach->nodes[i].cost;
			file->users++;
			file->precompiled |= marks[i];
		}
	}
}

/** Unless `forced`, only if it pays in this group. */
static void precompile_in_group(const struct build_whatif *whatif, uint32_t flags,
				const bool *chosen, bool forced, struct whatif_saving *saving)
{
	AUTO_FREE struct content *files = allocate(whatif->editable.count, sizeof(*files));
	collect_contents(whatif, flags, chosen, files);
	double once = 0, all = 0;
	for (size_t i = 0; i < whatif->editable.count; i++) {
		once += files[i].precompiled ? PRECOMPILE_SHARE * files[i].cost / files[i].users :
					       0;
		all += files[i].precompiled ? files[i].cost : 0;
	}
	if (!forced && all * (1 - LOAD_SHARE) <= once)
		return;

	for (size_t unit = 0; unit < whatif->units.count; unit++) {
		const struct build_reach *reach = &whatif->units.items[unit].reach;
		double spared = 0;
		for (uint32_t i = 1;
		     is_in_group(&whatif->units.items[unit], flags) && i < reach->count; i++)
			spared +=
				files[reach->nodes[i].file].precompiled ? reach->nodes[i].cost : 0;
		if (spared > 0)
			add_part(saving, unit, spared * (1 - LOAD_SHARE));
	}
	saving->traced += all;
	saving->cpu -= once;
	// Each group's units wait for its header, but the groups' headers go side by side.
	saving->extra_wall = fmax(saving->extra_wall, once);
}

static struct whatif_saving precompile(const struct build_whatif *whatif, const numbers *headers,
				       bool forced)
{
	struct whatif_saving saving = blank(ACTION_PRECOMPILE);
	AUTO_FREE bool *chosen = allocate(whatif->editable.count, sizeof(bool));
	AUTO_FREE size_t *sizes = allocate(intern_count(&whatif->flag_sets), sizeof(size_t));
	for (size_t i = 0; i < headers->count; i++) {
		chosen[headers->items[i]] = true;
		format_append(&saving.target, "%s%s", i ? ", " : "",
			      file_name(whatif, headers->items[i]));
	}
	// In the order of the units, which does not depend on the threads.
	for (size_t unit = 0; unit < whatif->units.count; unit++) {
		uint32_t flags = whatif->units.items[unit].flags;
		if (++sizes[flags] == (forced ? 1 : 2))
			precompile_in_group(whatif, flags, chosen, forced, &saving);
	}
	return saving;
}

struct ranked {
	double value;
	uint32_t number;
	const char *name;
};

static int by_value(const void *left, const void *right)
{
	const struct ranked *a = left, *b = right;
	return a->value != b->value ? COMPARE(b->value, a->value) : strcmp(a->name, b->name);
}

/** The headers that the project's files include, by what they cost in all units but one. */
static struct ranked *rank_headers(const struct build_whatif *whatif)
{
	size_t files = whatif->editable.count;
	struct ranked *ranks = allocate(files, sizeof(*ranks));
	AUTO_FREE double *most = allocate(files, sizeof(double));
	AUTO_FREE bool *named = allocate(files, sizeof(bool));
	for (size_t unit = 0; unit < whatif->units.count; unit++) {
		const struct build_reach *reach = &whatif->units.items[unit].reach;
		for (uint32_t i = 0; whatif->units.items[unit].can_precompile && i < reach->count;
		     i++) {
			const struct reach_node *node = &reach->nodes[i];
			ranks[node->file].value += node->traced;
			most[node->file] = fmax(most[node->file], node->traced);
			for (uint32_t edge = node->first_edge; edge < node[1].first_edge; edge++)
				named[reach->nodes[reach->edges[edge].to].file] |=
					whatif->editable.items[node->file] &&
					reach->edges[edge].line;
		}
	}
	for (uint32_t file = 0; file < files; file++)
		ranks[file] = (struct ranked){ named[file] ? ranks[file].value - most[file] : 0,
					       file, file_name(whatif, file) };
	qsort(ranks, files, sizeof(*ranks), by_value);
	return ranks;
}

static void suggest_precompiling(const struct build_whatif *whatif, whatif_saving_list *ret)
{
	AUTO_FREE struct ranked *ranks = rank_headers(whatif);
	size_t count = 0;
	for (; count < LESSER(whatif->editable.count, PRECOMPILE_CANDIDATES) &&
	       ranks[count].value > 0;
	     count++) {
		struct whatif_saving saving =
			precompile(whatif, &(numbers){ &ranks[count].number, 1, 1 }, false);
		ranks[count].value = saving.cpu;
		if (saving.cpu > 0)
			VECTOR_PUSH(ret, saving);
		else
			discard(&saving);
	}
	qsort(ranks, count, sizeof(*ranks), by_value);

	numbers set = { 0 };
	struct whatif_saving best = blank(ACTION_PRECOMPILE);
	for (size_t i = 0; i < count; i++) {
		VECTOR_PUSH(&set, ranks[i].number);
		struct whatif_saving trial = precompile(whatif, &set, false);
		bool better = trial.cpu > best.cpu * (1 + SET_GAIN);
		discard(better ? &best : &trial);
		best = better ? trial : best;
		set.count -= !better;
	}
	if (set.count > 1)
		VECTOR_PUSH(ret, best);
	else
		discard(&best);
	free(set.items);
}

/** Into two, each with the start-up, all the headers and half of the rest. */
static void add_split(const struct build_whatif *whatif, size_t number, whatif_saving_list *ret)
{
	const struct whatif_unit *unit = &whatif->units.items[number];
	struct whatif_saving saving = blank(ACTION_SPLIT);
	saving.target = format("%s", unit->label.name);
	saving.traced = (double)unit->wall_ns;
	add_part(&saving, number, -unit->in_headers - unit->start_up);
	VECTOR_PUSH(ret, saving);
}

void build_whatif_suggest(const struct build_whatif *whatif, whatif_saving_list *ret)
{
	suggest_removals(whatif, ret);
	suggest_precompiling(whatif, ret);
	size_t count = whatif->units.count;
	AUTO_FREE struct ranked *ranks = allocate(count, sizeof(*ranks));
	for (uint32_t i = 0; i < count; i++)
		ranks[i] = (struct ranked){ whatif->units.items[i].cpu, i,
					    whatif->units.items[i].label.name };
	qsort(ranks, count, sizeof(*ranks), by_value);
	for (size_t i = 0; i < LESSER(count, SPLIT_CANDIDATES); i++) {
		if (whatif->units.items[ranks[i].number].timed)
			add_split(whatif, ranks[i].number, ret);
	}
}

/** Whether `typed`, less any <> or "", is the last components of `name`, or the other way round. */
static bool is_named(const char *name, struct str typed)
{
	if (typed.size > 2 && strchr("<\"", typed.data[0]))
		typed = (struct str){ typed.data + 1, typed.size - 2 };
	struct str full = str_from(name);
	if (typed.size && typed.data[0] == '/' && *name != '/') {
		full = typed;
		typed = str_from(name);
	}
	return str_ends_with(full, typed) &&
	       (full.size == typed.size || full.data[full.size - typed.size - 1] == '/');
}

/** Mark the edges that `pair` names. Returns what the traces charge for them, or NaN if none. */
static double cut_edges(const struct build_whatif *whatif, const struct build_reach *reach,
			const char *pair, bool *cut)
{
	const char *colon = strrchr(pair, ':');
	double traced = NAN;
	for (uint32_t i = 0; i < reach->count; i++) {
		const struct reach_node *from = &reach->nodes[i];
		if (colon ? !is_named(file_name(whatif, from->file),
				      (struct str){ pair, (size_t)(colon - pair) }) :
			    !whatif->editable.items[from->file])
			continue;
		for (uint32_t edge = from->first_edge; edge < from[1].first_edge; edge++) {
			const struct reach_node *to = &reach->nodes[reach->edges[edge].to];
			if (is_named(file_name(whatif, to->file),
				     str_from(colon ? colon + 1 : pair))) {
				cut[edge] = true;
				traced = fmax(traced, to->traced);
			}
		}
	}
	return traced;
}

static struct error *ask_removal(const struct build_whatif *whatif, const struct strings *pairs,
				 whatif_saving_list *ret)
{
	VECTOR_PUSH(ret, blank(ACTION_REMOVE_INCLUDE));
	struct whatif_saving *saving = &VECTOR_LAST(ret);
	AUTO_FREE bool *found = allocate(pairs->count, sizeof(bool));
	for (size_t unit = 0; unit < whatif->units.count; unit++) {
		const struct build_reach *reach = &whatif->units.items[unit].reach;
		if (!reach->count)
			continue;
		AUTO_FREE bool *cut = allocate(reach->nodes[reach->count].first_edge, sizeof(bool));
		AUTO_FREE bool *kept = allocate(reach->count, sizeof(bool));
		bool touched = false;
		for (size_t i = 0; i < pairs->count; i++) {
			double traced = cut_edges(whatif, reach, pairs->items[i], cut);
			touched |= !isnan(traced);
			found[i] |= !isnan(traced);
			saving->traced += fmax(traced, 0);
		}
		build_reach_mark(reach, 0, cut, kept);
		double spared = 0;
		for (uint32_t i = 0; i < reach->count; i++)
			spared += kept[i] ? 0 : reach->nodes[i].cost;
		if (touched)
			add_part(saving, unit, spared);
	}
	for (size_t i = 0; i < pairs->count; i++) {
		if (!found[i])
			return error_failed(
				"--remove-include: the build has no include '%s'; 'lever "
				"build whatif --top 0' lists them",
				pairs->items[i]);
		format_append(&saving->target, "%s%s", i ? ", " : "", pairs->items[i]);
	}
	return NULL;
}

/** The one with the shortest name, since "regex" is not "pmr/regex". */
static uint32_t find_file(const struct build_whatif *whatif, const char *typed)
{
	uint32_t best = BUILD_NONE;
	for (uint32_t file = 0; file < whatif->editable.count; file++) {
		if (is_named(file_name(whatif, file), str_from(typed)) &&
		    (best == BUILD_NONE ||
		     strlen(file_name(whatif, file)) < strlen(file_name(whatif, best))))
			best = file;
	}
	return best;
}

static struct error *ask_precompiling(const struct build_whatif *whatif,
				      const struct strings *names, whatif_saving_list *ret)
{
	AUTO_FREE uint32_t *files = allocate(names->count, sizeof(uint32_t));
	for (size_t i = 0; i < names->count; i++) {
		files[i] = find_file(whatif, names->items[i]);
		if (files[i] == BUILD_NONE)
			return error_failed("--precompile: the build includes no header '%s'",
					    names->items[i]);
	}
	const numbers headers = { files, names->count, names->count };
	VECTOR_PUSH(ret, precompile(whatif, &headers, false));
	// Where it pays nowhere, say what it would cost.
	if (!VECTOR_LAST(ret).parts.count) {
		discard(&VECTOR_LAST(ret));
		VECTOR_LAST(ret) = precompile(whatif, &headers, true);
	}
	return VECTOR_LAST(ret).parts.count ?
		       NULL :
		       error_failed(
			       "--precompile: no unit that clang compiled spends time in '%s', and "
			       "nvcc has no precompiled headers",
			       names->items[0]);
}

struct error *build_whatif_ask(const struct build_whatif *whatif, enum whatif_action action,
			       const struct strings *names, whatif_saving_list *ret)
{
	if (action != ACTION_SPLIT)
		return (action == ACTION_PRECOMPILE ? ask_precompiling : ask_removal)(whatif, names,
										      ret);
	size_t before = ret->count;
	for (size_t i = 0; i < whatif->units.count; i++) {
		const struct build_label *label = &whatif->units.items[i].label;
		AUTO_FREE char *source = format("%s", label->name);
		char *bracket = strstr(source, " (");
		if (bracket)
			*bracket = '\0';
		if (whatif->units.items[i].timed && (is_named(source, str_from(names->items[0])) ||
						     strcmp(label->name, names->items[0]) == 0))
			add_split(whatif, i, ret);
	}
	return ret->count > before ?
		       NULL :
		       error_failed(
			       "--split: the build has no translation unit '%s' with times for its headers",
			       names->items[0]);
}
