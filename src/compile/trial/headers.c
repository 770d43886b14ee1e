/* gcc cannot say what its headers take, so the leading ones are each compiled alone. */
#include "compile/run/process.h"
#include "compile/trial/check.h"

#include <math.h>

#define HEADERS_MAX 16
#define EMPTY_RUNS 3

/** For each file that the project includes: the lines that it brings in, over all units. */
static double *weigh_headers(const struct build_whatif *whatif, const bool *timed)
{
	double *weights = allocate(whatif->files.count, sizeof(double));
	for (const struct whatif_unit *unit = whatif->units.items;
	     unit < whatif->units.items + whatif->units.count; unit++) {
		const struct reach_node *nodes = unit->reach.nodes;
		AUTO_FREE double *lines = allocate(unit->reach.count, sizeof(double));
		for (uint32_t i = unit->timed || unit->uses_pch ? 0 : unit->reach.count; i-- > 1;) {
			lines[i] += timed[nodes[i].file] ? 0 : nodes[i].lines;
			if (nodes[i].includer >= i)
				continue;
			// The project's own header is charged only for itself and the others.
			if (whatif->files.items[nodes[nodes[i].includer].file].own)
				weights[nodes[i].file] += lines[i];
			if (whatif->files.items[nodes[i].file].own ==
			    whatif->files.items[nodes[nodes[i].includer].file].own)
				lines[nodes[i].includer] += lines[i];
		}
	}
	return weights;
}

/** The CPU time of a source with this text, with a unit's options; or -1. */
static double time_source(struct workshop *workshop, const struct whatif_unit *unit,
			  const char *text)
{
	if (!whatif_language(unit->command.source) || unit->compiler != COMPILER_GCC)
		return -1;
	AUTO_FREE char *source = workshop_write_source(workshop, unit, text);
	AUTO_FREE char *object = workshop_name(workshop, ".o");
	CLEANUP(strings_deinit) struct strings words = { 0 };
	workshop_options(workshop, unit, TREE_USERS, &words);
	build_words_add(&words, "-w", "-c", source, "-o", object, NULL);
	return (double)workshop_run(workshop, &words, NULL);
}

/** The one with the most lines that have not been timed, or BUILD_NONE. */
static uint32_t next_header(const struct build_whatif *whatif, const bool *timed)
{
	AUTO_FREE double *weights = weigh_headers(whatif, timed);
	uint32_t best = BUILD_NONE;
	for (uint32_t i = 0; i < whatif->files.count; i++) {
		if (!timed[i] && weights[i] > (best == BUILD_NONE ? 0 : weights[best]))
			best = i;
	}
	return best;
}

void check_time_headers(struct workshop *workshop, struct build_whatif *whatif, double budget_ns)
{
	AUTO_FREE bool *timed = allocate(whatif->files.count, sizeof(bool));
	double floor = workshop_left(workshop) - budget_ns;
	for (int count = 0; count < HEADERS_MAX && workshop_left(workshop) > floor; count++) {
		uint32_t node, header = next_header(whatif, timed);
		const struct whatif_unit *user = whatif_user_of(whatif, header, &node);
		if (!user)
			break;
		timed[header] = true;
		for (int run = whatif->empty_cpu > 0 ? EMPTY_RUNS : 0; run < EMPTY_RUNS; run++)
			whatif->empty_cpu +=
				fmax(time_source(workshop, user, "\n"), 0) / EMPTY_RUNS;
		AUTO_FREE char *text =
			format("#include \"%s\"\n", whatif->files.items[header].path);
		double cpu = time_source(workshop, user, text);
		if (cpu < 0) // It does not stand alone.
			continue;
		VECTOR_PUSH(&whatif->timings,
			    (struct whatif_timing){ header, cpu - whatif->empty_cpu });
		AUTO_FREE bool *marks = allocate(user->reach.count, sizeof(bool));
		build_reach_mark(&user->reach, node, NULL, marks);
		for (uint32_t i = 0; i < user->reach.count; i++)
			timed[user->reach.nodes[i].file] |= marks[i];
	}
}
