/* Unity builds: several sources are compiled as one, so that their headers are read once. */
#include "compile/advice/edits.h"

#include <math.h>
#include <unistd.h>

size_t unity_batch_size(const struct build_whatif *whatif, const struct whatif_edit *edit,
			size_t first)
{
	const uint32_t *units = edit->units.items + first;
	size_t size = 1;
	while (size < LESSER(UNITY_BATCH, edit->units.count - first) &&
	       whatif->units.items[units[size]].flags == whatif->units.items[units[0]].flags)
		size++;
	return size;
}

/** The first unit of a batch takes on the work of the others, less what it has done already. */
void unity_estimate(const struct build_whatif *whatif, struct whatif_edit *edit)
{
	AUTO_FREE size_t *read_by =
		allocate(whatif->files.count, sizeof(size_t)); // The last batch.
	for (size_t first = 0, size, batch = 1; first < edit->units.count; first += size, batch++) {
		size = unity_batch_size(whatif, edit, first);
		double taken_on = 0;
		for (size_t i = 0; i < size; i++) {
			const struct whatif_unit *unit =
				&whatif->units.items[edit->units.items[first + i]];
			double repeated = unit->start_up;
			for (uint32_t j = 1; j < unit->reach.count; j++) {
				const struct reach_node *node = &unit->reach.nodes[j];
				repeated += read_by[node->file] == batch ? node->cost : 0;
				read_by[node->file] = batch;
			}
			edit->traced += unit->in_headers;
			if (!i)
				continue;
			taken_on += fmax(unit->cpu - repeated, 0);
			whatif_edit_add_part(edit, edit->units.items[first + i], unit->cpu);
		}
		whatif_edit_add_part(edit, edit->units.items[first], -taken_on);
	}
}

/** CMake keeps a source out of unity files if it scans it for C++ modules. */
static bool is_scanned(const struct whatif_unit *unit)
{
	AUTO_FREE char *scan = format("%s.ddi", unit->command.object ? unit->command.object : "");
	return access(scan, F_OK) == 0;
}

/** False if there is nothing to merge, or the target is a unity build already. */
static bool plan_target(const struct build_whatif *whatif, uint32_t number, whatif_edit_list *ret)
{
	static const char *const languages[] = { "C", "CXX" };
	const struct whatif_target *target = &whatif->targets.items[number];
	for (size_t i = 0; i < target->units.count; i++) {
		if (whatif->units.items[target->units.items[i]].is_unity)
			return false;
	}
	struct whatif_edit edit = whatif_edit_blank(ACTION_UNITY);
	for (size_t language = 0; language < ARRAY_SIZE(languages); language++) {
		// CMake also keeps out any source that has options of its own.
		uint32_t flags = whatif_usual_flags(whatif, target, languages[language]);
		for (size_t i = 0; i < target->units.count; i++) {
			const struct whatif_unit *unit =
				&whatif->units.items[target->units.items[i]];
			if (unit->flags == flags && !unit->makes_pch && !is_scanned(unit))
				VECTOR_PUSH(&edit.units, target->units.items[i]);
		}
	}
	if (edit.units.count < 2) {
		whatif_edit_deinit(&edit);
		return false;
	}
	edit.target = format("%s", target->name);
	VECTOR_PUSH(&edit.targets, number);
	unity_estimate(whatif, &edit);
	VECTOR_PUSH(ret, edit);
	return true;
}

void unity_suggest(const struct build_whatif *whatif, whatif_edit_list *ret)
{
	for (uint32_t i = 0; i < whatif->targets.count; i++)
		plan_target(whatif, i, ret);
}

struct error *unity_ask(const struct build_whatif *whatif, const char *target,
			whatif_edit_list *ret)
{
	for (uint32_t i = 0; i < whatif->targets.count; i++) {
		if (strcmp(whatif->targets.items[i].name, target) != 0)
			continue;
		return plan_target(whatif, i, ret) ?
			       NULL :
			       error_failed(
				       "--unity: '%s' is a unity build already, or has no two sources in C or C++ with the same options",
				       target);
	}
	return error_failed(
		"--unity: the build has no target '%s'; 'lever build whatif --top 0' lists them",
		target);
}
