/*
 * Copies what is in perf's rings, so that each record takes only the bytes that it uses.
 *
 * In a crowd, a thread that loses its core may not get it back before a ring is full. So copying
 * takes no lock: several threads may copy the same records, and the first to finish takes them off
 * the rings.
 */
#ifndef LEVER_PROFILE_OUTSIDE_PERF_BATCH_H
#define LEVER_PROFILE_OUTSIDE_PERF_BATCH_H

#include "profile/outside/perf_queue.h"
#include "profile/outside/perf_rings.h"
#include "profile/outside/thinning.h"

struct perf_batch {
	struct perf_batch *next;
	struct perf_queue queue;
	size_t bytes; // Of its records.
	uint64_t lost;
	int64_t latest,
		task_changed_at; // The times of its latest record, and of that which is no sample.
	int64_t complete_until; // It leaves no record from before this in a ring.
	struct thinning thinning;
	bool is_full; // There is no memory for samples and switches, which then count as lost.
	bool was_behind; // A ring was nearly full.
	struct ring_part {
		uint64_t start, end;
	} parts[]; // What it has of each ring.
};

struct perf_batch *perf_batch_copy(const struct perf_rings *rings, uint32_t thinning_shift,
				   bool is_full);
void perf_batch_destroy(struct perf_batch *batch);

/** Take its records off the rings; one thread at a time. False if another batch had them first. */
bool perf_batch_commit(const struct perf_batch *batch, const struct perf_rings *rings);

#endif
