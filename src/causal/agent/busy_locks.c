#include "causal/agent/busy_locks.h"

/** A longer wait is no chance collision: the holder slept, paused, or had work to do. */
#define BRIEF_WAIT_NS 100000

void lvr_collision_begin(const void *lock)
{
	lvr_me.locks.colliding = true;
	FETCH_ADD(&wakeup_of(lock)->waiters, 1);
}

void lvr_collision_end(const void *lock)
{
	FETCH_ADD(&wakeup_of(lock)->waiters, -1);
	lvr_me.locks.colliding = false;
}

void lvr_busy_lock_wait(const void *lock)
{
	if (lvr_me.busy || lvr_me.waiting || lvr_me.lock_awaited)
		return;
	lvr_me.lock_since = lvr_monotonic_ns();
	lvr_me.locks.holding = true; // A tick may come as soon as it has the lock.
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	lvr_me.lock_awaited = wakeup_of(lock);
	lvr_account_show_rate(&lvr_me.account, false);
}

void lvr_busy_lock_account(int64_t now, uint32_t core)
{
	struct virtual_time *account = &lvr_me.account;
	int64_t since = GREATER(lvr_me.lock_since, account->at), ns = now - since;
	lvr_me.lock_since = now;
	lvr_me.lock_waits++;
	lvr_me.lock_waits_ns += ns;
	if (ns < BRIEF_WAIT_NS) {
		// The wait shrinks as the holder's work does. The next update counts it as running.
		account->delay +=
			scaled(ns, LOAD(&lvr_me.lock_awaited->rate)) - scaled(ns, account->rate);
		lvr_account_show_rate(account, true);
		return;
	}
	lvr_me.age_ns += since - account->at;
	lvr_account_woke(
		account,
		(struct interval){ .now = now, .core = core, .off_ns = ns, .blocked = true },
		WAKER_PEER, lvr_me.lock_awaited, since);
	lvr_me.pause_deferred = true;
}

void lvr_busy_lock_taken(void)
{
	if (!lvr_me.lock_awaited)
		return;
	lvr_update_lock_wait();
	lvr_me.lock_awaited = NULL;
}

void lvr_busy_lock_release(const void *lock)
{
	lvr_me.locks.colliding = true;
	if (lvr_me.hints)
		return;
	struct virtual_time account = lvr_me.account;
	int64_t now = lvr_monotonic_ns();
	account.delay = virtual_time_delay_at(&account, now);
	account.at = now;
	virtual_time_signal(&account, wakeup_of(lock));
	STORE(&wakeup_of(lock)->rate, account.rate);
}
