/* Records that have been taken out of perf's rings, and wait to be read in order of time. */
#ifndef LEVER_PROFILE_OUTSIDE_PERF_QUEUE_H
#define LEVER_PROFILE_OUTSIDE_PERF_QUEUE_H

#include "profile/outside/task_event.h"
#include "runtime/shm/frame_step.h"
#include "util/memory.h"

#include <linux/perf_event.h>

/** PERF_RECORD_SAMPLE, decoded. */
struct perf_sample {
	uint32_t pid, tid, cpu;
	uint32_t period_ns; // Of its clock.
	uint32_t weight; // How many periods it stands for; see thinning.h.
	struct frame frame; // In user mode. Zero if the thread has none.
	uintptr_t link;
	bool is_32_bit;
	size_t stack_size;
	char stack[]; // From the stack pointer up.
};

struct perf_record {
	int64_t time;
	uint64_t number; // In the order of reading.
	struct perf_event_header header;
	// A struct perf_sample, or for other types what follows the header in perf_event.h.
	uint64_t body[];
};

struct perf_reader {
	void (*take)(void *context, const struct perf_record *record);
	void (*take_switch)(void *context, const struct task_switch *change);
	void *context;
};

/** Starts zeroed. */
struct perf_queue {
	VECTOR(struct perf_record *) records; // It owns them.
	VECTOR(struct task_switch) switches,
		spare; // They are many and small, and so are kept apart.
};

void perf_queue_deinit(struct perf_queue *queue);

size_t perf_record_bytes(const struct perf_record *record);

/** Move all that is in one to the end of the other. */
void perf_queue_move(struct perf_queue *from, struct perf_queue *to);

/**
 * Pass on all that is no later than `until`, in order of time. The bytes of each record are taken
 * off the atomic `*queued_bytes` as it is freed.
 */
void perf_queue_read(struct perf_queue *queue, const struct perf_reader *reader, int64_t until,
		     size_t *queued_bytes);

#endif
