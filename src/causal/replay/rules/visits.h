/* A *monitor* is a mutex with the conditions that go with it. This finds what threads did in each.
 */
#ifndef LEVER_CAUSAL_REPLAY_RULES_VISITS_H
#define LEVER_CAUSAL_REPLAY_RULES_VISITS_H

#include "causal/replay/plan.h"

#define CONDITIONS_MAX 32

/**
 * A critical section, in which a thread may wait and then signal. One that signals and then waits
 * is two visits. A signal just after the mutex is let go belongs to the visit.
 */
struct visit {
	// The calls that took the mutex, and let it go. Either may be a wait on a condition, and
	// `entered` is the last of several. For a signal with no mutex, both are that signal.
	uint32_t entered, left;
	uint32_t first_wait; // A call, or NONE.
	uint32_t thread, role;
	uint32_t site; // The stack from which the critical section was begun.
	uint32_t signals; // A bit for each of the monitor's conditions.
	uint32_t signal_count;
	uint32_t wait_began; // How many visits came before its last wait.
	uint8_t condition; // That it waited on.
	bool waited, timed_out, broadcasts;
	bool goes_on; // The next visit of its thread is the rest of its critical section.
	bool is_rest; // It is that rest, and had no need to wait. It happens as the mutex is let
		      // go.
	bool covered; // It is the take of a queue.
	bool is_counted; // And the count is all that it needs.
};

struct monitor {
	uint32_t mutex;
	uint32_t conditions[CONDITIONS_MAX], condition_count;
	bool is_unfit; // Too many conditions, or calls that were not logged.
	VECTOR(struct visit) visits; // In order of time.
};

struct monitors {
	struct monitor *items;
	size_t count, capacity;
};

void monitors_find(const struct recording *recording, struct monitors *ret);
void monitors_deinit(struct monitors *monitors);

/** Tells its code from other code. */
static inline uint64_t place_of(const struct visit *visit)
{
	return (uint64_t)visit->role << 32 | visit->site;
}

/** When it saw the state that it needed. */
static inline struct moment visit_takes(const struct plan *plan, const struct visit *visit)
{
	return moment_of(plan,
			 call_at(plan->recording, visit->is_rest ? visit->left : visit->entered),
			 PHASE_END);
}

/** When others could see what it did. */
static inline struct moment visit_gives(const struct plan *plan, const struct visit *visit)
{
	return moment_of(plan, call_at(plan->recording, visit->left),
			 visit->is_rest ? PHASE_AFTER : PHASE_START);
}

#endif
