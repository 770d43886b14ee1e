#include "causal/agent/entry.h"

#include "causal/agent/busy_locks.h"

#include <sys/resource.h>

static int64_t cpu_time(void)
{
	struct timespec time = { 0 };
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NS_PER_S + time.tv_nsec;
}

static struct interval ask_kernel(int64_t now, int64_t *ret_cpu, int64_t *ret_switches)
{
	*ret_cpu = cpu_time();
	int64_t elapsed = now - me.account.at;
	// Waits for busy locks have been accounted for already.
	int64_t off = now - me.cpu_at - (*ret_cpu - me.cpu_ns) - me.lock_waits_ns;
	off = GREATER(LESSER(off, elapsed), 0);
	struct interval interval = { .now = now,
				     .core = current_core(),
				     .period_ns = me.period_ns };
	*ret_switches = me.switches;
	if (!me.measured || off > NEGLIGIBLE_NS || me.lock_waits) {
		struct rusage usage = { 0 };
		getrusage(RUSAGE_THREAD, &usage);
		interval.off_ns = me.measured ? off : me.waiting ? elapsed : 0;
		interval.blocked =
			me.measured ? usage.ru_nvcsw - me.switches > me.lock_waits : me.waiting;
		*ret_switches = usage.ru_nvcsw;
	}
	return interval;
}

struct interval lvr_entry_measure(int64_t now)
{
	int64_t cpu, switches;
	struct interval interval = ask_kernel(now, &cpu, &switches);
	// Reading its CPU time makes the scheduler check its slice, so a thread is often preempted
	// right here. Then it asks again.
	for (int tries = 0; tries < 3 && (now = lvr_monotonic_ns()) - interval.now > SPIN_GAP_NS;
	     tries++)
		interval = ask_kernel(now, &cpu, &switches);
	me.measured = true;
	me.cpu_ns = cpu;
	me.cpu_at = interval.now;
	me.switches = switches;
	me.lock_waits = me.lock_waits_ns = 0;
	return interval;
}

static void account_run(const struct entry *entry)
{
	if (me.lock_awaited && !entry->idle)
		lvr_busy_lock_account(entry->now, current_core());
	me.age_ns += entry->now - me.account.at;
	if (entry->idle) {
		skip_idle(entry->now);
		return;
	}
	struct interval interval = lvr_entry_measure(entry->now);
	me.age_ns -= interval.off_ns;
	me.unseen_ns += lvr_account_ran(&me.account, interval);
}

void lvr_entry_account(const struct entry *entry)
{
	if (me.waiting)
		lvr_abandon_wait(entry);
	else
		account_run(entry);
}

void lvr_entry_spin(void)
{
	int64_t before = me.account.at;
	lvr_account_spun(&me.account, lvr_monotonic_ns(), current_core());
	if (me.account.at - before > SPIN_GAP_NS)
		lvr_account_ran(&me.account, lvr_entry_measure(me.account.at));
}

/** Pauses hold the core: where threads outnumber cores, a sleep would let another one gain. */
void lvr_entry_pay(const struct entry *entry)
{
	me.pause_deferred = false;
	me.deferrals = 0;
	if (entry->idle)
		return;
	lvr_account_set_rate(&me.account, 0);
	for (lvr_entry_spin(); lvr_account_owes(&me.account); lvr_entry_spin()) {
		if (me.account.at - entry->now > PAUSE_MAX_NS)
			break;
		relax();
	}
}
