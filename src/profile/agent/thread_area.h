/*
 * Memory of the agent's own for each thread, so that a tick uses none of the program's stack, which
 * may be a coroutine's 4 KiB.
 *
 * The kernel puts a signal's frame on the thread's alternate signal stack. If the program has set
 * none that is large enough, the area provides it, and sigaltstack() hides that from the program.
 * The handler then moves to a second stack in the area.
 */
#ifndef LEVER_PROFILE_AGENT_THREAD_AREA_H
#define LEVER_PROFILE_AGENT_THREAD_AREA_H

#include "profile/agent/stack.h"

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/** Lies at the top of its mapping, above the stacks. Areas are used again, and never unmapped. */
struct thread_area {
	struct thread_area *next;
	uint32_t taken;
	stack_t hidden; // What the program has set, while the kernel has the area's stack instead.
	stack_t in_force; // What the kernel has.
	// The ticker's. They are here so that another thread can stop them.
	pid_t tid; // Of the last thread that had ticks here.
	int64_t used_ns; // Its CPU time when they were stopped for good.
	int timer; // Its id plus 1, or 0.
	void *perf; // A mapping keeps the event alive, so that the program has no new descriptor.
	struct stack walked; // For a walk outside a tick, which runs on the program's stack.
} __attribute__((aligned(16)));

/** The calling thread's, or NULL. */
extern __thread struct thread_area *lvr_area
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

/** The first of all areas, taken or not. */
struct thread_area *lvr_areas(void);

/** Give the calling thread an area, unless it has one. False if there is no memory. */
bool lvr_area_take(void);
void lvr_area_release(void);

/** In the child of a fork: the other threads are gone. */
void lvr_areas_forked(void);

/** Call a function on the stack that ends at `top`. */
void lvr_call_on_stack(void *argument, void (*function)(void *), void *top)
	__attribute__((visibility("hidden")));

/** sigaltstack() as the program would see it without the agent. */
int lvr_area_sigaltstack(const stack_t *wanted, stack_t *ret_old);

#endif
