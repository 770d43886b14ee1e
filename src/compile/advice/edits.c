/* What all edits share, and the simplest of them: splitting a unit. */
#include "compile/advice/edits.h"

#include <math.h>

#define SPLIT_CANDIDATES 10

const char *const whatif_action_names[ACTIONS] = { "remove-include", "precompile", "split",
						   "unity" };

struct whatif_edit whatif_edit_blank(enum whatif_action action)
{
	return (struct whatif_edit){ .action = action, .wall = NAN, .measured = NAN };
}

void whatif_edit_deinit(struct whatif_edit *edit)
{
	free(edit->target);
	free(edit->cuts.items);
	for (size_t i = 0; i < edit->additions.count; i++)
		free(edit->additions.items[i].name);
	free(edit->additions.items);
	free(edit->problem);
	free(edit->patch);
	free(edit->headers.items);
	free(edit->targets.items);
	free(edit->units.items);
	free(edit->skipped.items);
	free(edit->parts.items);
}

void whatif_edits_deinit(whatif_edit_list *edits)
{
	for (size_t i = 0; i < edits->count; i++)
		whatif_edit_deinit(&edits->items[i]);
	free(edits->items);
}

void whatif_edit_add_part(struct whatif_edit *edit, uint32_t unit, double cpu)
{
	VECTOR_PUSH(&edit->parts, (struct whatif_part){ unit, cpu });
	edit->cpu += cpu;
}

void whatif_edit_estimate(const struct build_whatif *whatif, struct whatif_edit *edit)
{
	edit->parts.count = edit->timed_units = 0;
	edit->cpu = edit->once = edit->traced = 0;
	if (edit->action == ACTION_REMOVE_INCLUDE)
		removal_estimate(whatif, edit);
	else if (edit->action == ACTION_PRECOMPILE)
		precompile_estimate(whatif, edit);
	else
		unity_estimate(whatif, edit);
}

/** The CPU time that its unit would still take. */
static double time_left(const struct build_whatif *whatif, const struct whatif_part *part)
{
	return fmax(whatif->units.items[part->unit].cpu - part->cpu, 0);
}

void whatif_edit_correct(const struct build_whatif *whatif, struct whatif_edit *edit, double cpu)
{
	double left = 0, error = cpu + edit->once;
	for (size_t i = 0; i < edit->parts.count; i++) {
		left += time_left(whatif, &edit->parts.items[i]);
		error -= edit->parts.items[i].cpu;
	}
	for (size_t i = 0; i < edit->parts.count && left > 0; i++)
		edit->parts.items[i].cpu += error * time_left(whatif, &edit->parts.items[i]) / left;
	edit->cpu = cpu;
}

void whatif_edit_skip(struct whatif_edit *edit, uint32_t unit)
{
	size_t kept = 0;
	for (size_t i = 0; i < edit->units.count; i++) {
		if (edit->units.items[i] != unit)
			edit->units.items[kept++] = edit->units.items[i];
	}
	if (kept < edit->units.count)
		VECTOR_PUSH(&edit->skipped, unit);
	edit->units.count = kept;
}

bool whatif_is_named(const char *name, struct str typed)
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

static bool can_split(const struct build_whatif *whatif, uint32_t number)
{
	const struct whatif_unit *unit = &whatif->units.items[number];
	if (!unit->reach.count)
		return unit->timed;
	return whatif_is_editable(whatif, whatif_source_of(whatif, number)) && !unit->is_unity;
}

/** Into two, each with the start-up, all the headers and half of the rest. */
static void add_split(const struct build_whatif *whatif, uint32_t number, whatif_edit_list *ret)
{
	const struct whatif_unit *unit = &whatif->units.items[number];
	struct whatif_edit edit = whatif_edit_blank(ACTION_SPLIT);
	edit.target = format("%s", unit->label.name);
	edit.traced = (double)unit->wall_ns;
	whatif_edit_add_part(&edit, number, -unit->in_headers - unit->start_up);
	VECTOR_PUSH(ret, edit);
}

static int by_cpu(const void *left, const void *right, void *units)
{
	uint32_t i = *(const uint32_t *)left, j = *(const uint32_t *)right;
	const struct whatif_unit *a = (struct whatif_unit *)units + i,
				 *b = (struct whatif_unit *)units + j;
	return a->cpu != b->cpu ? COMPARE(b->cpu, a->cpu) : COMPARE(i, j);
}

void build_whatif_suggest(const struct build_whatif *whatif, whatif_edit_list *ret)
{
	removal_suggest(whatif, ret);
	precompile_suggest(whatif, ret);
	unity_suggest(whatif, ret);
	size_t count = whatif->units.count;
	AUTO_FREE uint32_t *order = allocate(count, sizeof(*order));
	for (uint32_t i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_cpu, whatif->units.items);
	for (size_t i = 0; i < LESSER(count, SPLIT_CANDIDATES); i++) {
		if (can_split(whatif, order[i]))
			add_split(whatif, order[i], ret);
	}
}

static struct error *ask_split(const struct build_whatif *whatif, const char *name,
			       whatif_edit_list *ret)
{
	size_t before = ret->count;
	for (uint32_t i = 0; i < whatif->units.count; i++) {
		const struct whatif_unit *unit = &whatif->units.items[i];
		AUTO_FREE char *source = format("%s", unit->label.name);
		char *bracket = strstr(source, " (");
		if (bracket)
			*bracket = '\0';
		if ((unit->timed || unit->reach.count) &&
		    (whatif_is_named(source, str_from(name)) ||
		     strcmp(unit->label.name, name) == 0))
			add_split(whatif, i, ret);
	}
	if (ret->count > before)
		return NULL;
	return error_failed(
		"--split: the build has no translation unit '%s' with times for its headers", name);
}

struct error *build_whatif_ask(const struct build_whatif *whatif, enum whatif_action action,
			       const struct strings *names, whatif_edit_list *ret)
{
	if (action == ACTION_REMOVE_INCLUDE)
		return removal_ask(whatif, names, ret);
	if (action == ACTION_PRECOMPILE)
		return precompile_ask(whatif, names, ret);
	return (action == ACTION_UNITY ? unity_ask : ask_split)(whatif, names->items[0], ret);
}
