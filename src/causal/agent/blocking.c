/* A thread's account across a call that may block: from lvr_wait() to lvr_woke(). */
#include "causal/agent/busy_locks.h"
#include "causal/agent/entry.h"
#include "causal/agent/hints.h"
#include "causal/agent/target_waits.h"
#include "causal/rules/waiting.h"

#include <sys/syscall.h>
#include <unistd.h>

#define SLEEP_MIN_NS 150000 // A sleep overshoots by about half of this.

/**
 * A call from a site with a high rate signals its object only if a thread is waiting for that.
 * Calls on files always do, so their waiters need no counting.
 */
static void count_waiter(int change)
{
	for (size_t i = 0;
	     i < ARRAY_SIZE(me.awaited) && me.awaited[i] && !(me.waiting & WAIT_WORKS); i++)
		FETCH_ADD(&me.awaited[i]->waiters, change);
}

static void stop_waiting(void)
{
	lvr_target_wait_retract();
	count_waiter(-1);
	me.awaited[0] = me.awaited[1] = NULL;
	me.waiting = me.ticks_waiting = 0;
}

/** What ended a wait in which the thread blocked. It gives the object that was signalled last. */
static enum waker find_waker(const struct entry *entry, const struct waker_query *query,
			     const struct wakeup **ret_wakeup)
{
	static const struct wakeup nobody;
	enum waker waker = query->ask ? query->ask(query) : query->answer;
	const struct wakeup *wakeup = me.awaited[0] ? me.awaited[0] : &nobody;
	if (me.awaited[1] && LOAD(&me.awaited[1]->at) > LOAD(&wakeup->at))
		wakeup = me.awaited[1];
	*ret_wakeup = wakeup;
	// Between experiments no thread leaves a signal, so the lack of one says nothing.
	bool unsignalled = !entry->idle && LOAD(&wakeup->at) <= me.waiting_since;
	return waker == WAKER_IF_SIGNALLED && unsignalled ? WAKER_OUTSIDE : waker;
}

static struct ended_wait account_wait(const struct entry *entry, const struct waker_query *query)
{
	struct interval interval = lvr_entry_measure(entry->now);
	if (me.waiting & WAIT_SPINS) {
		interval.off_ns = interval.now - me.account.at;
		interval.blocked = true;
	}
	const struct wakeup *wakeup;
	enum waker waker = find_waker(entry, interval.blocked ? query : BY(PEER), &wakeup);
	if (entry->idle)
		skip_idle(entry->now);
	else if (me.waiting & WAIT_OVERTIME && waker == WAKER_OUTSIDE)
		lvr_account_slept(&me.account, interval.now, interval.core);
	else
		lvr_account_woke(&me.account, interval, waker, wakeup, me.waiting_since);
	return (struct ended_wait){ .now = interval.now,
				    .blocked_ns = interval.blocked ? interval.off_ns : 0,
				    .by_outside = waker == WAKER_OUTSIDE,
				    .speedup = entry->speedup };
}

static uint8_t *calls_to_time(void)
{
	return &me.calls_to_time[me.context * 0x9e3779b97f4a7c15ull >> 58];
}

/** The call has returned: account for its wait, sample it, and earn if it was the target's. */
static enum waker end_wait(const struct entry *entry, const struct waker_query *query)
{
	int64_t elapsed = entry->now - me.account.at;
	uint32_t period = lvr_shm->period_ns;
	bool is_own = !(me.waiting & WAIT_OVERTIME); // Overtime is a pause.
	bool sampled =
		is_own && (query->ask || query->answer != WAKER_PEER) &&
		(me.measured || !(me.waiting & WAIT_WORKS)) &&
		waiting_is_sampled(elapsed, period, (uint32_t)hash_mix((uint64_t)entry->now, 1));
	if (me.waiting & WAIT_WORKS && elapsed >= WAIT_MIN_NS)
		*calls_to_time() = (uint8_t)LESSER(*calls_to_time() + elapsed / WAIT_MIN_NS, 255);
	if (entry->idle && !sampled) {
		skip_idle(entry->now);
		return WAKER_PEER;
	}
	struct ended_wait wait = account_wait(entry, query);
	if (sampled) {
		int64_t ns =
			elapsed < period ? wait.blocked_ns * period / elapsed : wait.blocked_ns;
		wait.sample_ns = (uint32_t)LESSER(ns, UINT32_MAX);
	}
	if (is_own)
		lvr_target_wait_end(&wait);
	lvr_target_wait_retract();
	return wait.by_outside && !entry->idle ? WAKER_OUTSIDE : WAKER_PEER;
}

void lvr_abandon_wait(const struct entry *entry)
{
	account_wait(entry, BY(IF_SIGNALLED));
	stop_waiting();
}

/**
 * Between experiments nothing asks the kernel how a call's time was spent. Where calls have lately
 * been slow this does, so that their waiting can be told from their work, and sampled.
 */
static void time_call(void)
{
	uint8_t *left = calls_to_time();
	if (me.waiting & WAIT_WORKS && *left) {
		--*left;
		lvr_entry_measure(lvr_monotonic_ns());
	}
}

void lvr_wait(unsigned flags, const void *object, const void *other)
{
	if (!me.on || me.busy || me.waiting)
		return;
	if (me.hints) {
		lvr_hint_wait(flags, object);
		return;
	}
	me.waiting_since = me.account.at;
	me.awaited[0] = object ? wakeup_of(object) : NULL;
	me.awaited[1] = other ? wakeup_of(other) : NULL;
	me.waiting = (uint8_t)(flags | WAIT_ON);
	count_waiter(1);
	if (!me.measured) {
		time_call();
		return;
	}

	// Waiting is no work, and what a call does itself is a context of its own.
	uint32_t speedup = stage_speedup(EXPERIMENTS, me.account.at);
	resume(&(struct entry){ .speedup = flags & WAIT_WORKS ? speedup : 0 });
	lvr_target_wait_begin(speedup);
}

void lvr_update_lock_wait(void)
{
	struct entry entry;
	if (!ENTER(&entry))
		return;
	if (!entry.idle)
		lvr_busy_lock_account(entry.now, current_core());
	leave(&entry);
}

/** How long to sleep for the debt; 0 if it is too short to sleep off. */
static int64_t sleep_owed(void)
{
	int64_t debt = lvr_account_debt(&me.account, me.account.at);
	return debt > SLEEP_MIN_NS ? LESSER(debt, PAUSE_MAX_NS) - SLEEP_MIN_NS / 2 : 0;
}

static struct timespec timespec_of(int64_t ns)
{
	return (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
}

bool lvr_overtime(clockid_t clock, struct timespec *ret)
{
	struct entry entry;
	if (!me.waiting || me.waiting & WAIT_RUNTIME || !ENTER(&entry))
		return false;
	end_wait(&entry, BY(OUTSIDE));
	me.waiting |= WAIT_OVERTIME;
	int64_t ns = entry.idle ? 0 : sleep_owed();
	struct timespec from = { 0 };
	if (ns && clock != -1)
		clock_gettime(clock, &from);
	if (ns)
		lvr_account_set_rate(&me.account, 0);
	*ret = timespec_of(from.tv_sec * NS_PER_S + from.tv_nsec + ns);
	leave(&entry);
	return ns > 0;
}

void lvr_woke(const struct waker_query *query)
{
	struct entry entry;
	if (me.hints)
		lvr_hint_woke(query->answer);
	if (!me.waiting || me.waiting & WAIT_RUNTIME || !ENTER(&entry))
		return;
	enum waker waker = end_wait(&entry, query);
	stop_waiting();

	// In virtual time the timer or the device has yet to wake it, so its core is free.
	for (int64_t ns; waker == WAKER_OUTSIDE && (ns = sleep_owed());) {
		struct timespec time = timespec_of(ns);
		lvr_account_set_rate(&me.account, 0);
		long failed = NEXT(syscall)(SYS_nanosleep, &time, NULL);
		struct interval interval = lvr_entry_measure(lvr_monotonic_ns());
		lvr_account_slept(&me.account, interval.now, interval.core);
		if (failed || interval.now - entry.now > PAUSE_MAX_NS)
			break;
	}
	lvr_entry_pay(&entry);
	me.age_ns = 0;
	resume(&entry);
	leave(&entry);
}
