/* Adds up allocations by stack as they stream past, and finds what each had at the peak. */
#ifndef LEVER_PROFILE_ANALYSIS_HEAP_TOTALS_H
#define LEVER_PROFILE_ANALYSIS_HEAP_TOTALS_H

#include "trace/activity/activity.h"
#include "util/nomalloc/map.h"

/** A row of a map. */
struct heap_sum {
	uint64_t stack;
	int64_t count, bytes;
	int64_t samples; // How many of `count` were seen.
	int64_t peak_bytes; // What it had when all stacks together had most.
	int64_t leaked_bytes;
};

/** Merge `part` into the row of its stack. The peaks of separate runs add up. */
void heap_sum_add(struct map *sums, struct heap_sum part);

/** One run. Starts zeroed. */
struct heap_run {
	struct map stacks;
	int64_t time, live_bytes, peak_bytes;
	uint64_t peaks; // How often the peak has risen.
};

/** In order of time. */
void heap_run_add(struct heap_run *run, const struct activity *event);

/** Add it to `sums`, and free it. */
void heap_run_finish(struct heap_run *run, struct map *sums);

#endif
