/*
 * `lever record --sample`. Each sample goes into the trace as a stack of zones that last as long as
 * the CPU time it stands for, so everything that reads zones reads samples too.
 */
#ifndef LEVER_PROFILE_SAMPLE_LOG_H
#define LEVER_PROFILE_SAMPLE_LOG_H

#include "format/file.h"
#include "profile/sampler.h"

/** Starts zeroed, and may stay so. */
struct sample_log {
	struct sampler sampler;
	struct live_file *file;
	struct intern process_keys, thread_keys, site_keys;
	VECTOR(uint32_t) processes; // Their numbers in the file.
	VECTOR(struct sampled_thread) threads;
	uint32_t unknown, kernel; // Targets.
	int64_t flushed_at;
	bool running;
};

struct error *sample_log_start(struct sample_log *log, struct live_file *file,
			       struct strings *environment);
void sample_log_stop(struct sample_log *log);
void sample_log_deinit(struct sample_log *log);

#endif
