/*
 * The tool's side of the kernel engine of `lever profile`, which records samples, waits and system
 * calls through BPF. It pauses nothing and changes nothing in the processes that it follows.
 */
#ifndef LEVER_PROFILE_KERNEL_RECORDER_H
#define LEVER_PROFILE_KERNEL_RECORDER_H

#include "profile/activity_log.h"
#include "profile/waits/waits.h"

struct kernel_recorder;

/** It is all borrowed. */
struct kernel_options {
	struct activity_log *log;
	struct waits *agent; // Reads the log of the agent that runs beside it; or NULL.
	uint32_t period_ns;
	uint32_t *doorbell; // A futex, bumped when kernel_recorder_poll() has work.
	// The processes to follow, with all that they start. With none, it is this one's next
	// child.
	const pid_t *pids;
	size_t pid_count;
};

/** Load it, and attach nothing yet. The error says what is missing. */
struct error *kernel_recorder_create(struct kernel_recorder **ret);

/** NULL is fine. */
void kernel_recorder_destroy(struct kernel_recorder *recorder);

struct error *kernel_recorder_start(struct kernel_recorder *recorder,
				    struct kernel_options options);

/**
 * Add what is new to the log, up to `*until`. That is lowered to the time up to which all has come.
 * Only this function and kernel_recorder_finish() use the log.
 */
void kernel_recorder_poll(struct kernel_recorder *recorder, int64_t *until);

/** End the recording now. Another thread may be polling meanwhile. */
void kernel_recorder_stop(struct kernel_recorder *recorder);

/** After that: add the last events, and the facts of the run; and warn of any loss. */
void kernel_recorder_finish(struct kernel_recorder *recorder, struct result *result);

#endif
