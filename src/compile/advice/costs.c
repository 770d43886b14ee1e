/* What headers cost a compiler that cannot trace them: so much for each line. */
#include "compile/advice/whatif.h"

#include <math.h>

// The most of a unit's time that its headers are taken to have.
#define HEADERS_SHARE_MAX 0.9
// Units are ranked by their time for each line. The one this far up is taken to be nearly all
// headers.
#define LIGHT_QUANTILE 0.25

static double lines_of(const struct whatif_unit *unit)
{
	double lines = 0;
	for (uint32_t i = 0; i < unit->reach.count; i++)
		lines += unit->reach.nodes[i].lines;
	return lines;
}

static int by_value(const void *left, const void *right)
{
	return COMPARE(*(const double *)left, *(const double *)right);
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
	qsort(rates, count, sizeof(*rates), by_value);
	return count ? HEADERS_SHARE_MAX * rates[(size_t)(LIGHT_QUANTILE * (double)count)] : 0;
}

void whatif_cost_by_lines(struct build_whatif *whatif)
{
	double rate = usual_rate(whatif);
	for (size_t i = 0; i < whatif->units.count; i++) {
		struct whatif_unit *unit = &whatif->units.items[i];
		if (unit->timed)
			continue;
		double all = 0;
		for (uint32_t j = 1; j < unit->reach.count; j++) {
			struct reach_node *node = &unit->reach.nodes[j];
			node->cost = rate * node->lines;
			all += node->cost;
		}
		unit->in_headers = fmin(all, HEADERS_SHARE_MAX * unit->cpu);
		for (uint32_t j = 1; all > 0 && j < unit->reach.count; j++)
			unit->reach.nodes[j].cost *= unit->in_headers / all;
	}
}
