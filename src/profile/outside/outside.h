/*
 * Samples a command from outside, with nothing loaded into it. The kernel copies the registers and
 * the stack of whichever thread its clock interrupts, and the tool unwinds them.
 */
#ifndef LEVER_PROFILE_OUTSIDE_OUTSIDE_H
#define LEVER_PROFILE_OUTSIDE_OUTSIDE_H

#include "profile/code_index.h"
#include "profile/outside/task_event.h"
#include "profile/sample.h"
#include "util/error.h"

struct outside_sampler;

struct outside_options {
	struct code_index *code; // Names the places. Only outside_poll() uses it.
	uint32_t period_ns; // With 0, there are no samples.
	uint32_t *doorbell; // A futex, bumped when outside_poll() has work.
	void (*take)(void *context, const struct sample *sample);
	void *context;
	// Both or neither. They follow each thread's life, and its moves on and off a CPU.
	void (*take_task)(void *context, const struct task_event *event);
	void (*take_switch)(void *context, const struct task_switch *change);
};

/**
 * Sample all that the calling thread starts from now on, from its exec, and all that starts in
 * turn. Returns 0, or an errno value if the kernel does not allow it.
 */
int outside_create(struct outside_options options, struct outside_sampler **ret);
void outside_destroy(struct outside_sampler *sampler);

/**
 * Before any outside_poll(): sample a process that is running already, and all that it starts. The
 * error is about the option --pid.
 */
struct error *outside_attach(struct outside_sampler *sampler, pid_t pid);

/**
 * Without privileges, perf does not sample the kernel. Each thread's time there then comes as
 * samples with SAMPLE_IN_KERNEL and no places, a few times a second.
 */
bool outside_sees_kernel(const struct outside_sampler *sampler);

/**
 * Pass on what is new, in order of time, up to `*until`. That is lowered to the time up to which
 * all has come. Returns how many records were lost.
 */
uint64_t outside_poll(struct outside_sampler *sampler, int64_t *until);

/** The next outside_poll() gives the last samples. Another thread may be polling meanwhile. */
void outside_stop(struct outside_sampler *sampler);

#endif
