/* What headers cost a compiler that cannot trace them: what timing showed, or else so much a line.
 */
#include "compile/advice/whatif.h"

#include <math.h>

// The most of a unit's time that its headers are taken to have.
#define HEADERS_SHARE_MAX 0.9
// Units are ranked by their time for each line. The one this far up is taken to be nearly all
// headers.
#define LIGHT_QUANTILE 0.25
// Timing is noisy, so no header's lines are taken to be more than this many times as slow, or as
// quick, as the mean.
#define RATE_SPREAD 3

static double lines_of(const struct whatif_unit *unit)
{
	double lines = 0;
	for (uint32_t i = 0; i < unit->reach.count; i++)
		lines += unit->reach.nodes[i].lines;
	return lines;
}

/** Nanoseconds for a line of a header: as in a light unit. */
static double usual_rate(const struct build_whatif *whatif)
{
	AUTO_FREE double *rates = allocate(whatif->units.count, sizeof(double));
	size_t count = 0;
	for (size_t i = 0; i < whatif->units.count; i++) {
		const struct whatif_unit *unit = &whatif->units.items[i];
		if (unit->timed || lines_of(unit) == 0)
			continue;
		rates[count++] = unit->cpu / lines_of(unit);
	}
	qsort(rates, count, sizeof(*rates), by_double);
	return count ? HEADERS_SHARE_MAX * rates[(size_t)(LIGHT_QUANTILE * (double)count)] : 0;
}

/** A timed header, with all that it leads to. */
struct closure {
	double cpu, lines;
	const struct build_reach *reach;
	bool *marks;
};

static int by_lines(const void *left, const void *right)
{
	return COMPARE(((const struct closure *)left)->lines,
		       ((const struct closure *)right)->lines);
}

/** Give its files that have no rate yet the time that the others leave over. */
static void share_out(const struct closure *closure, double mean, double *rates)
{
	double cpu = closure->cpu, lines = 0;
	const struct reach_node *nodes = closure->reach->nodes;
	for (uint32_t i = 0; i < closure->reach->count; i++) {
		cpu -= closure->marks[i] ? rates[nodes[i].file] * nodes[i].lines : 0;
		lines += closure->marks[i] && rates[nodes[i].file] == 0 ? nodes[i].lines : 0;
	}
	double rate = fmin(fmax(cpu / fmax(lines, 1), mean / RATE_SPREAD), mean * RATE_SPREAD);
	for (uint32_t i = 0; i < closure->reach->count; i++) {
		if (closure->marks[i] && rates[nodes[i].file] == 0)
			rates[nodes[i].file] = rate;
	}
}

/** Fill in the rates of the files that were timed, and return their mean; or 0 if none was. */
static double timed_rates(const struct build_whatif *whatif, double *rates)
{
	VECTOR(struct closure) closures = { 0 };
	double cpu = 0, lines = 0;
	for (size_t i = 0; i < whatif->timings.count; i++) {
		uint32_t node;
		const struct whatif_unit *user =
			whatif_user_of(whatif, whatif->timings.items[i].header, &node);
		if (!user)
			continue;
		struct closure closure = { whatif->timings.items[i].cpu, 0, &user->reach,
					   allocate(user->reach.count, sizeof(bool)) };
		build_reach_mark(&user->reach, node, NULL, closure.marks);
		for (uint32_t j = 0; j < user->reach.count; j++)
			closure.lines += closure.marks[j] ? user->reach.nodes[j].lines : 0;
		cpu += closure.cpu;
		lines += closure.lines;
		VECTOR_PUSH(&closures, closure);
	}
	double mean = lines > 0 ? fmax(cpu, 0) / lines : 0;
	// The small ones first, as they are often part of the large.
	VECTOR_SORT(&closures, by_lines);
	for (size_t i = 0; i < closures.count; i++) {
		share_out(&closures.items[i], mean, rates);
		free(closures.items[i].marks);
	}
	free(closures.items);
	return mean;
}

void whatif_cost_by_lines(struct build_whatif *whatif)
{
	AUTO_FREE double *rates = allocate(whatif->files.count, sizeof(double));
	double usual = timed_rates(whatif, rates);
	if (usual == 0)
		usual = usual_rate(whatif);
	for (size_t i = 0; i < whatif->units.count; i++) {
		struct whatif_unit *unit = &whatif->units.items[i];
		if (unit->timed)
			continue;
		double all = 0;
		for (uint32_t j = 1; j < unit->reach.count; j++) {
			struct reach_node *node = &unit->reach.nodes[j];
			node->cost =
				(rates[node->file] > 0 ? rates[node->file] : usual) * node->lines;
			all += node->cost;
		}
		unit->start_up = fmin(whatif->empty_cpu, unit->cpu);
		unit->in_headers = fmin(all, HEADERS_SHARE_MAX * (unit->cpu - unit->start_up));
		for (uint32_t j = 1; all > 0 && j < unit->reach.count; j++)
			unit->reach.nodes[j].cost *= unit->in_headers / all;
	}
}
