/* Empties perf's rings into a queue, where each record takes only the bytes that it uses. */
#ifndef LEVER_PROFILE_OUTSIDE_PERF_DRAIN_H
#define LEVER_PROFILE_OUTSIDE_PERF_DRAIN_H

#include "profile/outside/pace.h"
#include "profile/outside/perf_queue.h"
#include "profile/outside/perf_rings.h"
#include "profile/outside/thinning.h"

/** Starts zeroed, but for `own_pid` and the pace's period. */
struct perf_drain {
	uint32_t own_pid;
	struct pace pace;
	struct thinning thinning;
	uint32_t weight; // Of the sample that was admitted last, in periods.
	int64_t threads; // Of the command, as far as the records have told.

	struct perf_queue queue;
	size_t queued_bytes; // Atomic. It includes records that have been moved to another queue.
	uint64_t moved, lost;
	int64_t task_changed_at; // The time of the latest record that is no sample or switch.
	int64_t latest; // The time of the latest record that was moved.
	int64_t complete_until; // No record from before this is left in a ring.
};

/** True if the queue's reader should not wait for its next round, which costs less. */
bool perf_drain_rings(struct perf_drain *drain, const struct perf_rings *rings, int64_t now);

#endif
