/* How the runtime stays out of the program's way when it has to leave its hot path. */
#ifndef LEVER_RUNTIME_GUARD_H
#define LEVER_RUNTIME_GUARD_H

#include "util/nomalloc/intern.h"

#include <signal.h>

struct guard {
	sigset_t signals;
	int cancel_state;
	int saved_errno;
};

/**
 * Until lvr_guard_leave(), no signal handler or cancellation interrupts this thread, and errno is
 * free to use. False, with nothing to leave, if the thread is already inside: lever called
 * something that the program has replaced with code that records.
 */
bool lvr_guard_enter(struct guard *guard);
void lvr_guard_leave(const struct guard *guard);

/** Within a guard, let signals in again for long work, except those that a write can raise. */
void lvr_guard_relax(const struct guard *guard);

/** Print a line on stderr in one write, with control characters made harmless. Needs a guard. */
void lvr_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
