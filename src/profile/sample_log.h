/*
 * `lever record --sample`. Each sample goes into the trace as a stack of zones that last as long as
 * the CPU time it stands for, so everything that reads zones reads samples too.
 *
 * The samples are taken from outside the program where the kernel allows, and else by an agent.
 */
#ifndef LEVER_PROFILE_SAMPLE_LOG_H
#define LEVER_PROFILE_SAMPLE_LOG_H

#include "format/file.h"
#include "profile/outside/outside.h"
#include "profile/sampler.h"

/** Starts zeroed, and may stay so. */
struct sample_log {
	struct sampler sampler;
	struct outside_sampler *outside; // Or NULL.
	struct live_file *file;
	struct intern process_keys, thread_keys, site_keys;
	VECTOR(uint32_t) processes; // Their numbers in the file.
	VECTOR(struct sampled_thread) threads;
	VECTOR(uint32_t) functions; // Of the sample in hand, innermost first.
	uint32_t unknown, kernel, cut; // Targets.
	int64_t sampled_ns, callerless_ns; // The latter is in the kernel, with no stack.
	int64_t earlier_cpu_ns; // Of the children that had ended before the command began.
	int64_t flushed_at;
	bool running;
};

/** Call it on the thread that will start the command. */
struct error *sample_log_start(struct sample_log *log, struct live_file *file,
			       struct strings *environment);

/** Once the command has been waited for. Warnings about the samples go into the trace, as notes. */
void sample_log_stop(struct sample_log *log);

/** Whether it relied on an agent, which no process loaded. */
bool sample_log_lacks_agent(const struct sample_log *log);

void sample_log_deinit(struct sample_log *log);

#endif
