/* How one region's ticks fall on workgroups and lanes, over the launches that have one grid. */
#ifndef LEVER_GPU_REGIONS_SPREAD_H
#define LEVER_GPU_REGIONS_SPREAD_H

#include "util/histogram.h"
#include "util/memory.h"

#define SPREAD_KEPT 9 // Launches; odd, for the median.
#define HEAT_ROWS 32

struct load {
	uint32_t workgroup, unit;
	double ticks;
	double sure; // In `typical`: what it took in all launches, or of 5 and more, all but one.
};

/** In order of workgroup. One that is absent had no ticks. */
struct loads {
	VECTOR(struct load);
};

struct spread {
	uint32_t region, grid[3], lanes, rows;
	uint64_t workgroups, launches;
	double ticks;
	double *heat; // For each row of workgroups and each lane, the ticks that it was at work.
	struct loads current, kept[SPREAD_KEPT]; // The second is a fair sample of the launches.
	struct histogram ratios; // Each launch's slowest workgroup over its mean, in hundredths.

	// After spread_finish():
	struct loads typical; // Each workgroup's median, slowest first.
	double mean, sure_mean;
};

struct spread *spread_create(uint32_t region, const uint32_t grid[3], uint64_t workgroups,
			     uint32_t lanes);
void spread_destroy(struct spread *spread);

/** Workgroups come in order. */
void spread_add(struct spread *spread, uint32_t workgroup, uint32_t unit, double ticks);
void spread_end_launch(struct spread *spread);
void spread_finish(struct spread *spread);

static inline uint32_t spread_row_of(const struct spread *spread, uint32_t workgroup)
{
	return (uint32_t)((uint64_t)workgroup * spread->rows / spread->workgroups);
}

static inline double *spread_heat_row(const struct spread *spread, uint32_t workgroup)
{
	return &spread->heat[(size_t)spread_row_of(spread, workgroup) * spread->lanes];
}

/** The first workgroup of a row of the heat map. */
static inline uint64_t spread_row_start(const struct spread *spread, uint32_t row)
{
	return (row * spread->workgroups + spread->rows - 1) / spread->rows;
}

/** The slowest workgroup over the mean, by their medians; NaN if there are no ticks. */
double spread_imbalance(const struct spread *spread);

#endif
