/*
 * The perf events that sample a command, and the records that they produce.
 *
 * They are opened, switched off, on the thread that will start the command. Every process and
 * thread of the command inherits them, and its first exec switches them on. The kernel allows that
 * only with an event and a ring for each CPU. A sample takes 64 KiB of a ring, so a thread does
 * nothing but move the records to a queue, where each takes only the bytes that it uses.
 */
#ifndef LEVER_PROFILE_OUTSIDE_PERF_EVENTS_H
#define LEVER_PROFILE_OUTSIDE_PERF_EVENTS_H

#include "profile/outside/perf_queue.h"

struct perf_events;

/**
 * Returns 0 or an errno value. `doorbell` is a futex that is bumped when records should be read at
 * once. Threads that the caller starts later inherit the events too, so start the busy ones first.
 * With no `period_ns` there are no samples.
 */
int perf_events_create(uint32_t period_ns, bool with_switches, uint32_t *doorbell,
		       struct perf_events **ret);
void perf_events_destroy(struct perf_events *events);

/** Give them to a thread that is running already too. Returns 0 or an errno value. */
int perf_events_follow(struct perf_events *events, uint32_t tid);
/** Before any perf_events_read(): whether a thread has inherited them. */
bool perf_events_saw_start(struct perf_events *events, uint32_t tid);

/** Whether samples fall in the kernel too. That needs privileges. */
bool perf_events_see_kernel(const struct perf_events *events);

/** For the next while, pass records on within a millisecond or two. */
void perf_events_hurry(struct perf_events *events);

/** Stop sampling. The next perf_events_read() gives all that is left. */
void perf_events_stop(struct perf_events *events);

/**
 * Pass each new record on, in order of time, up to `*until`. That is lowered to the time up to
 * which all have come. Returns how many were lost meanwhile.
 */
uint64_t perf_events_read(struct perf_events *events, const struct perf_reader *reader,
			  int64_t *until);

#endif
