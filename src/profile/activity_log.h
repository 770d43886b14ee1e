/*
 * Where every engine of `lever profile` hands in what it saw. It turns threads' ids into tracks and
 * the code index's places into stacks, and writes the events to the trace. One thread uses it.
 */
#ifndef LEVER_PROFILE_ACTIVITY_LOG_H
#define LEVER_PROFILE_ACTIVITY_LOG_H

#include "profile/code_index.h"
#include "profile/sample.h"
#include "trace/activity/writer.h"

struct activity_log {
	struct activity_writer writer; // Add events to it directly.
	struct code_index *code;
	struct map processes, threads; // Those that may be alive.
	VECTOR(uint32_t) functions,
		files; // The writer's numbers, by target; 0 until one is needed.
	VECTOR(uint32_t) inlined; // Scratch: the places within one frame.
	uint32_t unknown, kernel, cut, agent; // Functions.
};

void activity_log_init(struct activity_log *log, struct live_file *file, struct code_index *code);
void activity_log_deinit(struct activity_log *log);

/** A thread, as it was at one moment. */
struct thread_sighting {
	uint32_t pid, tid;
	int64_t time;
	const char *name; // NULL if it is not known.
	const char *program; // The path of the process's own file, or NULL. An exec changes it.
};

/** Its track, which is new the first time and after an exec. */
uint32_t activity_log_track(struct activity_log *log, struct thread_sighting thread);

/** The thread has ended, so its id may be given to another. */
void activity_log_forget_thread(struct activity_log *log, uint32_t pid, uint32_t tid);
void activity_log_forget_process(struct activity_log *log, uint32_t pid);

/** The stack of these places, innermost first, which have these enum sample_flag. */
uint32_t activity_log_stack(struct activity_log *log, const uint32_t *places, size_t depth,
			    uint32_t flags);

void activity_log_sample(struct activity_log *log, const struct sample *sample);

#endif
