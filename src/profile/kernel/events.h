/* Turns the recorder's records into the trace's events. */
#ifndef LEVER_PROFILE_KERNEL_EVENTS_H
#define LEVER_PROFILE_KERNEL_EVENTS_H

#include "profile/kernel/objects.h"
#include "profile/kernel/stacks.h"
#include "profile/waits/waits.h"

struct kernel_thread {
	uint64_t tid;
	struct object_user user;
	uint32_t track;
	int64_t latest; // The time of its last event.
};

/** Starts zeroed, but for the first part and what its members ask for. */
struct kernel_events {
	struct activity_log *log;
	struct tasks *tasks;
	struct waits *agent; // Or NULL.
	struct kernel_stacks stacks;
	struct kernel_objects objects;
	uint32_t period_ns;
	uint32_t adopter; // The pid of the process whose children are followed, or 0.

	struct map threads; // Those that are alive.
	struct recent ended;
	int64_t cpu_ns; // Of those.
};

/** For rings_read(). */
void kernel_events_take(void *events, const struct perf_record *record);

/** Between batches of records. */
void kernel_events_review(struct kernel_events *events);

/** End the threads whose own last record was lost. */
void kernel_events_finish(struct kernel_events *events, int64_t time);
void kernel_events_deinit(struct kernel_events *events);

/** The track of a thread that is alive or has ended, or NO_TRACK. */
uint32_t kernel_events_track(struct kernel_events *events, uint32_t tid);

/** In calls.c: add a call_report's wait and its sync. */
void kernel_events_add_call(struct kernel_events *events, struct kernel_thread *thread,
			    const struct call_report *record, size_t size);

#endif
