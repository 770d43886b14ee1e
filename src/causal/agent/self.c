#include "causal/agent/self.h"

#include "causal/agent/busy_locks.h"
#include "causal/agent/hints.h"
#include "causal/agent/peers.h"
#include "causal/agent/target_waits.h"
#include "causal/rules/spinning.h"
#include "causal/rules/stage.h"
#include "causal/rules/waiting.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SLEEP_MIN_NS 150000 // A sleep overshoots by about half of this.
#define PAUSE_MAX_NS (2 * NS_PER_S)
#define TICK_PAUSE_MAX_NS (20 * NS_PER_MS) // The program's signals are blocked meanwhile.
#define RECOUNT_TICKS 8
#define WAIT_TICKS_MAX 3
#define DEFERRALS_MAX 4
#define SILENCE_NS (100 * NS_PER_MS)
// Unseen waits count only as far as the thread also works, or any idle helper would spoil a run.
#define UNSEEN_PER_WORK 20

__thread struct causal_self lvr_me;

#define me lvr_me
#define EXPERIMENTS (&lvr_shm->experiments)

/** One stay in the agent, from enter() to leave(). */
struct entry {
	int saved_errno;
	int64_t now;
	uint32_t speedup;
	bool idle; // Nobody is earning and the thread owes nothing.
};

static uint32_t current_core(void)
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

static void leave(const struct entry *entry)
{
	errno = entry->saved_errno;
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	me.busy = 0;
}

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
	struct interval interval = { .now = now, .core = current_core() };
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

/** How the time since the last entry was spent, up to `now` or a little later. */
static struct interval measure(int64_t now)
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

static void skip_idle(int64_t now)
{
	virtual_time_skip(&me.account, &EXPERIMENTS->delays, now);
	me.measured = false;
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
	struct interval interval = measure(entry->now);
	me.age_ns -= interval.off_ns;
	me.unseen_ns += lvr_account_ran(&me.account, interval);
}

/** Count the time since the last entry as a pause, which takes the agent's own cost off too. */
static void spin_once(void)
{
	int64_t before = me.account.at;
	lvr_account_spun(&me.account, lvr_monotonic_ns(), current_core());
	if (me.account.at - before > SPIN_GAP_NS)
		lvr_account_ran(&me.account, measure(me.account.at));
}

static void relax(void)
{
#ifdef __x86_64__
	__builtin_ia32_pause();
#else
	__asm__ volatile("yield");
#endif
}

/** Pauses hold the core: where threads outnumber cores, a sleep would let another one gain. */
static void pay(const struct entry *entry)
{
	me.pause_deferred = false;
	me.deferrals = 0;
	if (entry->idle)
		return;
	lvr_account_set_rate(&me.account, 0);
	for (spin_once(); lvr_account_owes(&me.account); spin_once()) {
		if (me.account.at - entry->now > PAUSE_MAX_NS)
			break;
		relax();
	}
}

static struct context current_context(void)
{
	return (struct context){ me.context + (me.waiting & WAIT_WORKS), me.role,
				 stage_target(EXPERIMENTS) };
}

static void advance(void)
{
	if (UNLIKELY(stage_is_due(EXPERIMENTS, me.account.at)))
		stage_advance(EXPERIMENTS, me.account.at, me.account.delay);
}

/** Start earning at the rate of the thread's context. */
static void resume(const struct entry *entry)
{
	if (entry->idle)
		return;
	lvr_account_set_rate(&me.account,
			     share_rate(EXPERIMENTS, current_context(), entry->speedup));
}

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
	struct interval interval = measure(entry->now);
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

/** Bring the account up to date. A wait is still open if it was cancelled, or in a signal handler.
 */
static void account(const struct entry *entry)
{
	if (me.waiting) {
		account_wait(entry, BY(IF_SIGNALLED));
		stop_waiting();
	} else {
		account_run(entry);
	}
}

/** Enter, update the account and pay. If it returns true, the caller must resume() and leave(). */
static ALWAYS_INLINE bool catch_up(struct entry *entry, const void *object)
{
	if (me.waiting & WAIT_RUNTIME || !ENTER(entry))
		return false;
	me.on = !entry->idle || !shm_is_closed(lvr_shm);
	// glibc takes the signal back if it starts a thread of its own, as for a timer.
	if (UNLIKELY(entry->now - me.ticked_at > SILENCE_NS)) {
		me.ticked_at = entry->now;
		lvr_ticker_install();
	}
	account(entry);
	advance();
	uint32_t rate = me.account.rate;
	pay(entry);
	if (object && !entry->idle) {
		virtual_time_signal(&me.account, wakeup_of(object));
		STORE(&wakeup_of(object)->rate, rate);
	}
	return true;
}

void lvr_act_as(struct frame caller, const void *object, uint64_t variant)
{
	struct entry entry;
	if (me.hints && !is_high_rate(caller.pc + 1))
		lvr_hint_act(object, variant);
	if (!catch_up(&entry, object))
		return;
	me.context =
		(is_high_rate(caller.pc + 1) ? caller.pc : lvr_stack_hash(caller)) + variant * 8;
	me.age_ns = 0;
	resume(&entry);
	leave(&entry);
}

void lvr_signal(const void *object)
{
	struct entry entry;
	if (me.hints && object)
		lvr_hint_act(object, 0);
	if (!catch_up(&entry, object))
		return;
	resume(&entry);
	leave(&entry);
}

void lvr_enter_context(uint64_t calls)
{
	struct entry entry;
	if (me.hints)
		lvr_hint_act(NULL, me.context = calls);
	if (!catch_up(&entry, NULL))
		return;
	me.context = calls;
	me.age_ns = 0;
	resume(&entry);
	leave(&entry);
}

void lvr_visited(void)
{
	struct entry entry;
	if (!stage_is_due(EXPERIMENTS, me.account.at) || !ENTER(&entry))
		return;
	advance();
	leave(&entry);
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
		measure(lvr_monotonic_ns());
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
		struct interval interval = measure(lvr_monotonic_ns());
		lvr_account_slept(&me.account, interval.now, interval.core);
		if (failed || interval.now - entry.now > PAUSE_MAX_NS)
			break;
	}
	pay(&entry);
	me.age_ns = 0;
	resume(&entry);
	leave(&entry);
}

int64_t lvr_virtual_now(void)
{
	int64_t now = lvr_monotonic_ns();
	if (!me.on || me.hints)
		return now - LOAD(&EXPERIMENTS->delays.most);
	return now - virtual_time_delay_at(&me.account, now);
}

/** Whether the thread is in a spin loop of the program's own. */
static bool is_spinning(uintptr_t pc)
{
	// Only the page that holds the instruction is sure to be there.
	union code_around code = { 0 };
	size_t before = LESSER(pc % 4096, CODE_AROUND_BYTES);
	size_t after = LESSER(4096 - pc % 4096, CODE_AROUND_BYTES);
	if (!pc)
		return false;
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	memcpy(code.bytes + CODE_AROUND_BYTES - before, (const void *)(pc - before),
	       before + after);
	return spins(&code);
}

static void take_sample(const struct entry *entry, const struct tick *tick)
{
	struct stack stack;
	if (!lvr_stack_walk(tick->context, &stack))
		return;
	struct context context = current_context();
	bool hit = lvr_is_in(&stack, context.target);
	int64_t age = me.waiting ? entry->now - me.waiting_since : me.age_ns;
	if (!entry->idle && share_needs_correction(EXPERIMENTS, context, tick->weight_ns))
		virtual_time_correct(&me.account, &EXPERIMENTS->delays, tick->weight_ns, hit,
				     entry->speedup);
	share_learn(EXPERIMENTS, context, (struct share_sample){ hit, tick->weight_ns, age });
	if (hit)
		stage_note_hit(EXPERIMENTS, tick->weight_ns);
	lvr_sample_give(tick, &stack, stage_number(EXPERIMENTS), me.zones,
			LESSER(me.zone_depth, ZONE_DEPTH_MAX), NULL);
}

static void review_sites(const struct tick *tick)
{
	for (size_t site = 0; site < SITES; site++) {
		if (me.site_rates[site] != SITE_ASSUMED_HIGH)
			me.site_rates[site] =
				me.calls[site] > me.calls_max ? SITE_ASSUMED_HIGH : SITE_NORMAL;
		else if (me.ticks % RECOUNT_TICKS == 0)
			me.site_rates[site] = SITE_HIGH;
		me.calls[site] = 0;
	}
	me.ticks++;
	me.calls_max = tick->period_ns / CALL_SPACING_NS;
}

/** It pauses for whole periods only, so that ticks stay evenly spread over the thread's own work.
 */
static void pay_at_tick(const struct entry *entry, const struct tick *tick)
{
	if (entry->idle || lvr_account_debt(&me.account, entry->now) < tick->period_ns)
		return;
	// Others would queue up behind a lock that is otherwise held only for a moment.
	if (me.holding && me.deferrals++ < DEFERRALS_MAX) {
		me.pause_deferred = true;
		return;
	}
	int64_t before = me.account.delay, until = me.account.at;
	lvr_account_set_rate(&me.account, 0);
	do {
		until = GREATER(until + tick->period_ns, me.account.at);
		for (spin_once();
		     me.account.at < until && lvr_account_debt(&me.account, me.account.at);
		     spin_once())
			relax();
	} while (lvr_account_debt(&me.account, me.account.at) >= tick->period_ns &&
		 until - entry->now < TICK_PAUSE_MAX_NS);
	lvr_ticker_skip();
	spin_once();
	me.deferrals = 0;
	if (is_spinning(lvr_frame_of(tick->context).pc))
		me.unseen_ns += me.account.delay - before;
}

void lvr_on_tick(const struct tick *tick)
{
	struct entry entry;
	if (me.waiting & WAIT_SPINS || !enter(&entry, lvr_frame_of(tick->context).sp - 4096))
		return;
	me.ticked_at = entry.now;
	// No call works for this long in user mode: a signal handler has jumped out of it.
	me.ticks_waiting += me.waiting && !tick->in_kernel;
	if (!me.waiting || me.ticks_waiting > WAIT_TICKS_MAX)
		account(&entry);
	if (!me.waiting || me.waiting & WAIT_WORKS || tick->in_kernel)
		take_sample(&entry, tick);
	if (!tick->in_kernel)
		review_sites(tick);
	if (me.unseen_ns) {
		int64_t ns = LESSER(me.unseen_ns, (int64_t)tick->weight_ns * UNSEEN_PER_WORK);
		FETCH_ADD(&EXPERIMENTS->unseen_ns, ns);
		me.unseen_ns = 0;
	}
	if (!me.waiting) {
		advance();
		pay_at_tick(&entry, tick);
		resume(&entry);
	}
	leave(&entry);
}

void lvr_on_create(struct frame caller, struct parent_thread *ret)
{
	lvr_act(caller, NULL);
	*ret = (struct parent_thread){ hash_mix(me.role, ++me.children), lvr_monotonic_ns(),
				       me.on ? me.account.delay : LOAD(&EXPERIMENTS->delays.most) };
}

void lvr_on_thread_start(const struct parent_thread *parent, const void *routine)
{
	if (EXPERIMENTS->in_kernel) {
		lvr_hint_start();
		return;
	}
	me.account = (struct virtual_time){
		.delay = parent ? parent->delay : LOAD(&EXPERIMENTS->delays.most),
		.at = parent ? parent->at : lvr_monotonic_ns(),
		.core = current_core(),
		.id = FETCH_ADD(&EXPERIMENTS->threads, 1) + 1,
	};
	me.role = parent ? parent->role : (uint64_t)getpid();
	me.context = (uintptr_t)routine % 4096;
	me.calls_max = NS_PER_MS / CALL_SPACING_NS * 4;
	me.children = 0;
	me.measured = false;
	me.busy = 0;
	me.announced = false;
	me.ticked_at = me.account.at;
	if (!routine)
		lvr_peers_add_process(getpid());

	// Starting is accounted as a wait that the parent thread ended.
	struct wakeup birth = { .at = me.account.at, .delay = me.account.delay, .waiters = 1 };
	me.waiting_since = birth.at - 1;
	me.awaited[0] = &birth;
	me.awaited[1] = NULL;
	me.waiting = WAIT_ON;
	me.on = true;
	lvr_woke(BY(PEER));
}

void lvr_on_thread_end(void)
{
	me.waiting &= ~WAIT_RUNTIME;
	// NOLINTNEXTLINE(performance-no-int-to-ptr)
	lvr_act(CALLER, (const void *)pthread_self());
	if (me.account.rate)
		lvr_account_set_rate(&me.account, 0);
	me.on = false;
}
