/*
 * What the launches add up to. A region's "ticks" are its subgroups' time in it, each subgroup
 * counted once however many of its lanes wrote a record. Only differences of one invocation's
 * readings ever get here, so no two clocks' origins meet.
 */
#ifndef LEVER_GPU_REGIONS_TALLY_H
#define LEVER_GPU_REGIONS_TALLY_H

#include "gpu/regions/divergence.h"
#include "gpu/regions/kernels.h"
#include "gpu/regions/spread.h"
#include "util/histogram.h"

#define NO_REGION UINT32_MAX
#define PROJECTED_LANES 32 // Where there is no lock-step, so many invocations stand for a subgroup.
#define STEP_UNIT 100 // Histograms of ticks per step hold hundredths.

struct kernel {
	char *label; // Its name, and what tells it from another of that name.
	uint32_t name, whole; // The second is the region that stands for all its outermost ones.
	uint32_t back_end, options, flags, subgroup_size, clock_bits;
	uint32_t lanes; // Real or projected.
	uint64_t readings; // ORed together, to tell the width where nothing else does.
	uint64_t launches, records, lost, damaged, partial, reused, silent;
	int64_t longest_ns;
	struct histogram read_ticks; // Of LEVER_CALIBRATION_READS reads.
};

struct region {
	uint32_t kernel, name, outer;
	bool unnamed, summed, looped, left_open;
	bool by_lane; // Every record tells which lanes did the work.
	uint64_t count, too_long;
	int64_t min, max;
	struct histogram histogram, per_step;
	double ticks, inner_ticks, outermost_ticks;
	struct divergence divergence;
};

/** A region at one value of a launch's parameter. */
struct point {
	uint32_t region, parameter;
	double value;
	uint64_t count;
	struct histogram ticks, per_step;
};

struct unit_load {
	uint32_t kernel, unit;
	uint64_t workgroups;
	double ticks;
};

struct launch_row {
	uint32_t kernel, pid;
	uint64_t key, workgroups, records, lost;
	double ticks;
};

struct kernels {
	struct launch_sink sink;
	const struct name_filter *filter;
	struct intern names;
	// Each map numbers the items of the vector after it.
	struct intern kernel_ids;
	VECTOR(struct kernel) kernels;
	struct intern region_ids;
	VECTOR(struct region) regions;
	struct intern spread_ids;
	VECTOR(struct spread *) spreads;
	struct intern point_ids;
	VECTOR(struct point) points;
	struct intern unit_ids;
	VECTOR(struct unit_load) units;
	VECTOR(struct launch_row) launches;
};

static inline const char *kernels_text(const struct kernels *kernels, uint32_t name)
{
	return intern_get(&kernels->names, name).data;
}

static inline bool kernel_is_projected(const struct kernel *kernel)
{
	return kernel->subgroup_size == 1;
}

/** The ticks of one clock read. */
double kernel_read_ticks(const struct kernel *kernel);

/** The counter's width: as the kernel said, or the least that its readings fit. */
uint32_t kernel_clock_bits(const struct kernel *kernel);

const char *kernel_back_end(const struct kernel *kernel);

#endif
