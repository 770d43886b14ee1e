/*
 * Applies the rules of virtual time in the user engine. An agent does not see its thread lose or
 * get a core, so it works out afterwards which rule each interval falls under.
 */
#ifndef LEVER_CAUSAL_AGENT_ACCOUNT_H
#define LEVER_CAUSAL_AGENT_ACCOUNT_H

#include "causal/rules/virtual_time.h"

/** A spin that loses more than this between two readings of the clock was off its core. */
#define SPIN_GAP_NS 100000

/** What became of a thread since its account's `at`. */
struct interval {
	int64_t now;
	uint32_t core; // The one that it is on now.
	int64_t off_ns; // For how long it was on none.
	uint32_t period_ns; // The CPU time between its ticks, or 0 if that is not known.
	bool blocked; // It gave its core up itself.
};

/** What ended a wait. */
enum waker {
	WAKER_PEER, // A thread in the experiment.
	WAKER_OUTSIDE, // A timer, a device or another program.
	WAKER_IF_SIGNALLED, // A peer if one has signalled the object meanwhile, and else outside.
};

/** How much delay the thread lacks. Never negative. */
int64_t lvr_account_debt(const struct virtual_time *account, int64_t now);

/** Whether a thread that is pausing has to go on. */
bool lvr_account_owes(const struct virtual_time *account);

/**
 * It was in no wait that the agent knows of. If it blocked all the same, a peer is taken to have
 * woken it; this returns the debt that was waived on that guess.
 */
int64_t lvr_account_ran(struct virtual_time *account, struct interval interval);

/** It waited on `wakeup` from `since`. A wait that spins counts as blocked, and as off its core. */
void lvr_account_woke(struct virtual_time *account, struct interval interval, enum waker waker,
		      const struct wakeup *wakeup, int64_t since);

/** It paused: by holding its core, or by sleeping. */
void lvr_account_spun(struct virtual_time *account, int64_t now, uint32_t core);
void lvr_account_slept(struct virtual_time *account, int64_t now, uint32_t core);

void lvr_account_set_rate(struct virtual_time *account, uint32_t rate);

/** Whether other threads are to expect it to go on earning. The account itself does not change. */
void lvr_account_show_rate(const struct virtual_time *account, bool shown);

#endif
