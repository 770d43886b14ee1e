/*
 * Turns the registers and the copy of the stack in a perf sample into places.
 *
 * The copy ends after 64 KiB, or at the first page that the thread has never touched. The callers
 * beyond it are read from the running process, a moment after the sample. They may have changed by
 * then, so they count only while they stay the same from one reading to the next. If they do not,
 * the sample gets the outer end that the readings share, and a gap.
 */
#ifndef LEVER_PROFILE_OUTSIDE_UNWINDER_H
#define LEVER_PROFILE_OUTSIDE_UNWINDER_H

#include "profile/outside/tasks.h"

struct unwinder;

struct unwinder *unwinder_create(struct tasks *tasks);
void unwinder_destroy(struct unwinder *unwinder);

/** Call this before each batch of samples. One reading of a process serves a whole batch. */
void unwinder_begin_batch(struct unwinder *unwinder);

struct unwound {
	const uint32_t *places; // Innermost first. They hold until the next call.
	size_t depth;
	uint32_t flags; // enum sample_flag
};

struct unwound unwinder_unwind(struct unwinder *unwinder, const struct task_process *process,
			       const struct perf_sample *sample);

#endif
