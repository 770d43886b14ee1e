/*
 * Turns ticks into CLOCK_MONOTONIC nanoseconds, along straight lines between the readings of both
 * that a trace holds. All threads share it, so their order is kept.
 */
#ifndef LEVER_FORMAT_TIMEBASE_H
#define LEVER_FORMAT_TIMEBASE_H

#include "format/layout.h"
#include "trace/nomalloc/event.h"
#include "util/nomalloc/buffer.h"

struct timebase_line {
	struct clock_sync from;
	uint64_t until_ticks; // Where the next line takes over.
	double ns_per_tick;
};

/** Starts zeroed. */
struct timebase {
	struct buffer lines;
};

void lvr_timebase_deinit(struct timebase *timebase);

/** Add a reading, in any order. False when out of memory. */
bool lvr_timebase_add(struct timebase *timebase, struct clock_sync sync);

/** Draw the lines. `calibration` is a pair of readings known to be sound, or NULL. */
bool lvr_timebase_finish(struct timebase *timebase, const struct clock_sync *calibration);

/** The line to start from for ticks read at about `ns`. */
const struct timebase_line *lvr_timebase_find(const struct timebase *timebase, int64_t ns);

/** Convert, moving `*line` on as needed. */
static inline int64_t timebase_convert(const struct timebase_line **line, uint64_t ticks)
{
	while (UNLIKELY(ticks > (*line)->until_ticks))
		++*line;
	double ns = (double)(int64_t)(ticks - (*line)->from.ticks) * (*line)->ns_per_tick;
	if (UNLIKELY(!(__builtin_fabs(ns) < 0x1p61)))
		ns = 0;
	return (*line)->from.ns + (int64_t)ns;
}

#endif
