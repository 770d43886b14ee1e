/*
 * The part of a recording that needs no change to the program: its samples and waits. Samples are
 * taken from outside the program where the kernel allows, and else by an agent.
 */
#ifndef LEVER_PROFILE_RECORDING_H
#define LEVER_PROFILE_RECORDING_H

#include "profile/activity_log.h"
#include "profile/allocations/log.h"
#include "profile/kernel/recorder.h"
#include "profile/outside/outside.h"
#include "profile/sampler.h"
#include "profile/waits/waits.h"
#include "record/speed_probe.h"

struct profile_options {
	bool samples, waits, allocations;
	uint32_t period_ns; // Between samples; 0 is the default.
	struct kernel_recorder *kernel; // Borrowed. With NULL, the user engine does it all.
	const pid_t *pids; // Of processes that are running already, in place of a command.
	size_t pid_count;
};

static inline bool profile_is_wanted(const struct profile_options *options)
{
	return options->samples || options->waits || options->allocations;
}

/** Starts zeroed, and may stay so. */
struct profile_recording {
	struct profile_options options;
	struct sampler sampler;
	struct outside_sampler *outside; // Or NULL.
	struct waits *waits; // Or NULL.
	struct activity_log log;
	struct allocation_log allocations;
	int64_t sampled_ns, callerless_ns; // The latter is in the kernel, with no stack.
	int64_t earlier_cpu_ns; // Of the children that had ended before the command began.
	int64_t earlier_own_ns; // lever's own, before the command began.
	struct speed_probe probe;
	int64_t flushed_at;
	bool is_ready; // The sampler's thread may use `outside` and `waits`.
	bool running;
};

/** Call it on the thread that will start the command. */
struct error *profile_recording_start(struct profile_recording *recording,
				      struct profile_options options, struct live_file *file,
				      struct strings *environment);

/** Once the command has been waited for. Warnings about the samples go into the trace, as notes. */
void profile_recording_stop(struct profile_recording *recording);

/** Whether it relied on an agent, which no process loaded. */
bool profile_recording_lacks_agent(const struct profile_recording *recording);

void profile_recording_deinit(struct profile_recording *recording);

#endif
