/*
 * The accounts of virtual speedup. It reads no clock, so tests can run it on a simulated one.
 *
 * A thread's virtual time is real time less its delay. Delay rises while the thread earns it in the
 * target, and while it pauses. A thread with less delay than another is in that one's future, so it
 * owes the difference, and must pause before it does anything that another could notice.
 *
 * A pause that is too long does no harm: it only makes the others owe more.
 */
#ifndef LEVER_CAUSAL_AGENT_VIRTUAL_TIME_H
#define LEVER_CAUSAL_AGENT_VIRTUAL_TIME_H

#include "runtime/shm/experiment_shm.h"

/** A spin that loses more than this between two readings of the clock was off its core. */
#define SPIN_GAP_NS 100000

struct virtual_time {
	struct experiment_shm *experiments;
	int64_t delay;
	int64_t at; // When it was last brought up to date.
	int64_t core_spent; // What its core had spent then.
	uint32_t rate; // The delay that it earns by running.
	uint32_t core;
	uint32_t id;
};

/** What became of a thread since its account's `at`. */
struct interval {
	int64_t now;
	uint32_t core;
	int64_t off_ns; // Not on a core.
	bool blocked; // It gave the core up itself.
};

/** What ended a wait. */
enum waker {
	WAKER_PEER, // A thread in the experiment.
	WAKER_OUTSIDE, // A timer, a device or another program.
	WAKER_IF_SIGNALLED, // A peer if one has posted meanwhile.
};

/** How much delay the thread lacks. Never negative. */
int64_t lvr_virtual_time_debt(const struct virtual_time *account, int64_t now);

/** It ran, or was ready to. Returns the debt that is waived on the guess that a peer woke it. */
int64_t lvr_virtual_time_ran(struct virtual_time *account, struct interval interval);

/** It waited from `since`. `post` is the latest on what it waited for. A spinner has no core. */
void lvr_virtual_time_woke(struct virtual_time *account, struct interval interval, enum waker waker,
			   const struct wakeup *wakeup, int64_t since);

/** It paused: by holding its core, or by sleeping. */
void lvr_virtual_time_spun(struct virtual_time *account, int64_t now, uint32_t core);
void lvr_virtual_time_slept(struct virtual_time *account, int64_t now, uint32_t core);

/** A sample showed that it had earned more, or less. */
void lvr_virtual_time_adjust(struct virtual_time *account, int64_t ns);

void lvr_virtual_time_set_rate(struct virtual_time *account, uint32_t rate);

/** It is about to do what may wake another. */
static inline void virtual_time_signal(const struct virtual_time *account, struct wakeup *wakeup)
{
	STORE(&wakeup->delay, account->delay);
	STORE(&wakeup->at, account->at);
}

#endif
