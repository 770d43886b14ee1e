#include "gpu/regions/spread.h"

#include "format/checksum.h"
#include "util/nomalloc/sys.h"

#include <math.h>

struct spread *spread_create(uint32_t region, const uint32_t grid[3], uint64_t workgroups,
			     uint32_t lanes)
{
	struct spread *spread = allocate(1, sizeof(*spread));
	*spread = (struct spread){ .region = region,
				   .grid = { grid[0], grid[1], grid[2] },
				   .lanes = lanes,
				   .rows = (uint32_t)LESSER(workgroups, HEAT_ROWS),
				   .workgroups = workgroups };
	spread->heat = allocate((size_t)spread->rows * lanes, sizeof(double));
	return spread;
}

void spread_destroy(struct spread *spread)
{
	for (size_t i = 0; i < SPREAD_KEPT; i++)
		free(spread->kept[i].items);
	histogram_deinit(&spread->ratios);
	free(spread->current.items);
	free(spread->typical.items);
	free(spread->heat);
	free(spread);
}

void spread_add(struct spread *spread, uint32_t workgroup, uint32_t unit, double ticks)
{
	struct loads *loads = &spread->current;
	if (!loads->count || VECTOR_LAST(loads).workgroup != workgroup)
		VECTOR_PUSH(loads, (struct load){ .workgroup = workgroup, .unit = unit });
	VECTOR_LAST(loads).ticks += ticks;
}

void spread_end_launch(struct spread *spread)
{
	double total = 0, most = 0;
	for (size_t i = 0; i < spread->current.count; i++) {
		total += spread->current.items[i].ticks;
		most = fmax(most, spread->current.items[i].ticks);
	}
	if (total > 0)
		histogram_add(&spread->ratios,
			      llround(100 * most * (double)spread->workgroups / total));
	spread->ticks += total;

	// A reservoir, drawn by hash so that one trace always gives one answer.
	uint64_t slot = spread->launches++;
	if (slot >= SPREAD_KEPT)
		slot = lvr_checksum(&slot, sizeof(slot), 0) % spread->launches;
	if (slot < SPREAD_KEPT) {
		struct loads old = spread->kept[slot];
		spread->kept[slot] = spread->current;
		spread->current = old;
	}
	spread->current.count = 0;
}

static int by_ticks(const void *left, const void *right)
{
	const struct load *a = left, *b = right;
	return a->ticks != b->ticks ? COMPARE(b->ticks, a->ticks) :
				      COMPARE(a->workgroup, b->workgroup);
}

void spread_finish(struct spread *spread)
{
	size_t kept = LESSER(spread->launches, SPREAD_KEPT), at[SPREAD_KEPT] = { 0 };
	double total = 0, sure_total = 0;
	spread->typical.count = 0;
	for (;;) {
		uint64_t workgroup = UINT64_MAX;
		for (size_t i = 0; i < kept; i++) {
			if (at[i] < spread->kept[i].count)
				workgroup =
					LESSER(workgroup, spread->kept[i].items[at[i]].workgroup);
		}
		if (workgroup == UINT64_MAX)
			break;
		struct load loads[SPREAD_KEPT];
		for (size_t i = 0; i < kept; i++) {
			const struct loads *launch = &spread->kept[i];
			bool present = at[i] < launch->count &&
				       launch->items[at[i]].workgroup == workgroup;
			loads[i] = present ? launch->items[at[i]++] :
					     (struct load){ .workgroup = (uint32_t)workgroup };
		}
		// Of two in the middle, the faster: an interruption only ever adds ticks.
		qsort(loads, kept, sizeof(*loads), by_ticks);
		loads[kept / 2].sure = loads[kept - 1 - (kept >= 5)].ticks;
		VECTOR_PUSH(&spread->typical, loads[kept / 2]);
		total += loads[kept / 2].ticks;
		sure_total += loads[kept / 2].sure;
	}
	VECTOR_SORT(&spread->typical, by_ticks);
	spread->mean = total / (double)spread->workgroups;
	spread->sure_mean = sure_total / (double)spread->workgroups;
}

double spread_imbalance(const struct spread *spread)
{
	return spread->mean > 0 ? spread->typical.items[0].ticks / spread->mean : NAN;
}
