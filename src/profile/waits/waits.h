/*
 * Makes each thread's waits and meetings, out of what the agent logs and what perf says of its
 * context switches. Either may be missing: without the agent a wait has no stack or kind, and
 * without perf the agent logs the thread's CPU time instead. One thread uses this at a time.
 */
#ifndef LEVER_PROFILE_WAITS_WAITS_H
#define LEVER_PROFILE_WAITS_WAITS_H

#include "profile/activity_log.h"
#include "profile/outside/task_event.h"
#include "runtime/shm/wait_log.h"
#include "util/error.h"

struct waits;

/** What another preloaded library has logged; see agent/recorder/note.h. */
struct waits_note {
	int64_t time;
	uint32_t pid, track, stack;
	uint64_t process; // Tells its address space from all others.
	uint64_t values[NOTE_VALUES];
};

struct waits_options {
	struct activity_log *log;
	bool records_waits; // Or else the agent is only there for samples and notes.
	bool sees_switches; // waits_take_task() and waits_take_switch() will be called.
	// The kernel engine records the rest, and calls waits_take_task() and waits_label().
	bool is_beside_kernel;
	void (*take_sample)(void *context,
			    const struct sample *sample); // NULL: the agent takes none.
	void (*take_note)(void *context, const struct waits_note *note); // Or NULL.
	/** `process` is as in a note. */
	void (*take_process_end)(void *context, uint64_t process, int64_t time, bool is_exec);
	void *context;
};

/** Make the agent's log, and name it in the code index's shared memory. */
struct error *waits_create(struct waits_options options, struct waits **ret);
void waits_destroy(struct waits *waits);

/**
 * Look for what threads have logged. Returns a time up to which that is all there. Until the next
 * poll, the functions below take times that are in order, and no later.
 */
int64_t waits_poll(struct waits *waits);
/** Go through the log up to a time. */
void waits_advance(struct waits *waits, int64_t time);
void waits_take_task(struct waits *waits, const struct task_event *event);
void waits_take_switch(struct waits *waits, const struct task_switch *change);

/**
 * Add what the agent knows to a wait that the kernel engine saw. `futex` is the address that it was
 * on, if that was within a call of the agent's; or 0.
 */
void waits_label(struct waits *waits, uint32_t tid, uint64_t futex, struct activity *wait);

/** Whether the agent was logging a thread's calls at a time. */
bool waits_hears(struct waits *waits, uint32_t tid, int64_t time);

/** The recording has ended. Cut short the threads that are left. */
void waits_finish(struct waits *waits, int64_t time);

/** Warn of what was not seen. */
void waits_report(const struct waits *waits, struct result *result);

#endif
