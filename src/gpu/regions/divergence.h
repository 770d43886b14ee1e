/*
 * How many of a region's lanes were at work, over all its passes. A pass counts for its steps, or
 * for the median ticks of those like it, and never for its own ticks: an interruption adds to
 * those.
 */
#ifndef LEVER_GPU_REGIONS_DIVERGENCE_H
#define LEVER_GPU_REGIONS_DIVERGENCE_H

#include "util/histogram.h"
#include "util/memory.h"

/** Numbers of lanes; or sums of those, each times the weight of its pass. */
struct lane_use {
	double busy, entered, offered;
};

/** Starts zeroed. */
struct divergence {
	struct lane_use stepped; // Of loops and sums.
	// The passes with no steps, by the number of lanes that entered.
	VECTOR(struct pass_group {
		struct lane_use lanes;
		struct histogram ticks;
	}) groups;
};

void divergence_deinit(struct divergence *divergence);

void divergence_add_steps(struct divergence *divergence, struct lane_use lanes, double steps);

/** `weight` is the part of its subgroup that the pass stands for. */
void divergence_add_pass(struct divergence *divergence, struct lane_use lanes, double weight,
			 int64_t ticks);

/** The shares of the lanes on offer that were busy, and that entered; NaN if unknown. */
struct lane_use divergence_shares(const struct divergence *divergence);

#endif
