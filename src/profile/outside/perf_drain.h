/* Empties perf's rings into a queue, in two steps: any thread takes a batch, and one admits them
 * all. */
#ifndef LEVER_PROFILE_OUTSIDE_PERF_DRAIN_H
#define LEVER_PROFILE_OUTSIDE_PERF_DRAIN_H

#include "profile/outside/pace.h"
#include "profile/outside/perf_batch.h"

#include <pthread.h>

struct perf_drain {
	pthread_mutex_t batches_lock; // Held only for a moment.
	struct perf_batch *first, *last;
	// Atomic:
	size_t queued_bytes; // Of records, here and in any queue that they have been moved to.
	size_t queued_switches; // Here alone.
	uint32_t thinning_shift;

	// The rest needs a lock of the caller's.
	uint32_t own_pid;
	struct pace pace;
	int64_t thinned_at; // When `thinning_shift` last changed.
	int64_t threads; // Of the command, as far as the records have told.
	struct perf_queue queue;
	uint64_t admitted, lost;
	int64_t complete_until; // No record from before this is yet to come.
};

void perf_drain_init(struct perf_drain *drain, uint32_t period_ns);
void perf_drain_deinit(struct perf_drain *drain);

/** It needs no lock. True if the queue's reader should not wait for its next round, which costs
 * less. */
bool perf_drain_take(struct perf_drain *drain, const struct perf_rings *rings);

/** Move the batches' records to the queue, but for the samples that do not count. */
void perf_drain_admit(struct perf_drain *drain);

/** Admit them, and move the queue to the end of another. Returns how many were lost since last
 * time. */
uint64_t perf_drain_hand_over(struct perf_drain *drain, struct perf_queue *to);

#endif
