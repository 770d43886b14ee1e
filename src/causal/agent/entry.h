/* What self.c, blocking.c and ticks.c share: entering the agent, settling up, and leaving it. */
#ifndef LEVER_CAUSAL_AGENT_ENTRY_H
#define LEVER_CAUSAL_AGENT_ENTRY_H

#include "causal/agent/self.h"
#include "causal/rules/share.h"
#include "causal/rules/stage.h"

#include <errno.h>
#include <sched.h>

#define PAUSE_MAX_NS (2 * NS_PER_S)

#define me lvr_me
#define EXPERIMENTS (&lvr_shm->experiments)

/** One stay in the agent, from enter() to leave(). */
struct entry {
	int saved_errno;
	int64_t now;
	uint32_t speedup;
	bool idle; // Nobody is earning and the thread owes nothing.
};

static inline uint32_t current_core(void)
{
	return (uint32_t)GREATER(sched_getcpu(), 0) % CORES_MAX;
}

static ALWAYS_INLINE bool enter(struct entry *entry, uintptr_t sp)
{
	if (UNLIKELY(LOAD(&lvr_halted)))
		me.on = false;
	// The program's signal handler may call a wrapper from within one, or jump out of it.
	if (!me.on || me.hints || (me.busy && sp <= me.busy && me.busy - sp < (64u << 10)))
		return false;
	me.busy = (uintptr_t)__builtin_frame_address(0);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	entry->saved_errno = errno;
	entry->now = lvr_monotonic_ns();
	entry->speedup = stage_speedup(EXPERIMENTS, entry->now);
	entry->idle = virtual_time_is_idle(&me.account, &EXPERIMENTS->delays, entry->speedup);
	return true;
}

#define ENTER(entry) enter(entry, (uintptr_t)__builtin_frame_address(0) - 1)

static inline void leave(const struct entry *entry)
{
	errno = entry->saved_errno;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	me.busy = 0;
}

/** How the time since the last entry was spent, up to `now` or a little later. */
struct interval lvr_entry_measure(int64_t now);

/** Bring the account up to date. A wait is still open if it was cancelled, or in a handler. */
void lvr_entry_account(const struct entry *entry);

/** Account for a wait that never reached lvr_woke(), and end it. */
void lvr_abandon_wait(const struct entry *entry);

/** Count the time since the last entry as a pause, which takes the agent's own cost off too. */
void lvr_entry_spin(void);

/** Pause for what is owed. */
void lvr_entry_pay(const struct entry *entry);

static inline void skip_idle(int64_t now)
{
	virtual_time_skip(&me.account, &EXPERIMENTS->delays, now);
	me.measured = false;
}

static inline void relax(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#else
	__asm__ volatile("yield");
#endif
}

static inline struct context current_context(void)
{
	return (struct context){ me.context + (me.waiting & WAIT_WORKS), me.role,
				 stage_target(EXPERIMENTS) };
}

static inline void advance(void)
{
	if (UNLIKELY(stage_is_due(EXPERIMENTS, me.account.at)))
		stage_advance(EXPERIMENTS, me.account.at, me.account.delay);
}

/** Start earning at the rate of the thread's context. */
static inline void resume(const struct entry *entry)
{
	if (entry->idle)
		return;
	lvr_account_set_rate(&me.account,
			     share_rate(EXPERIMENTS, current_context(), entry->speedup));
}

#endif
