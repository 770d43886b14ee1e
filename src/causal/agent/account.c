#include "causal/agent/account.h"

#include "causal/rules/waiting.h"
#include "profile/agent/agent.h"

#define DELAYS (&lvr_shm->experiments.delays)

/** Whether no other thread of the experiment has run on the account's core since it did. */
static bool owns_core(const struct virtual_time *account)
{
	return LOAD(&core_at(DELAYS, account->core)->owner) == account->id;
}

/** The first core from `number` on whose rate is not 0, or CORES_MAX. */
static uint32_t next_earning(uint32_t number)
{
	uint32_t end = LESSER(lvr_shm->experiments.core_words, CORES_MAX / 64) * 64;
	for (; number < end; number = (number | 63) + 1) {
		uint64_t bits = LOAD(&DELAYS->earning[number / 64]) >> number % 64;
		if (bits)
			return number + (uint32_t)__builtin_ctzll(bits);
	}
	return CORES_MAX;
}

static void mark_earning(uint32_t core, bool is_earning)
{
	uint64_t *word = &DELAYS->earning[core % CORES_MAX / 64], bit = 1ull << core % 64;
	if (is_earning && !(LOAD(word) & bit))
		__atomic_fetch_or(word, bit, __ATOMIC_SEQ_CST);
	else if (!is_earning && LOAD(word) & bit)
		__atomic_fetch_and(word, ~bit, __ATOMIC_SEQ_CST);
}

static int64_t most_delay(const struct virtual_time *account, int64_t now, uint32_t own_core)
{
	int64_t most = LOAD(&DELAYS->most);
	for (uint32_t i = next_earning(0); i < CORES_MAX; i = next_earning(i + 1)) {
		// The core that the thread has just left may still show its rate.
		const struct core *core = core_at(DELAYS, i);
		if (i == own_core || LOAD(&core->owner) == account->id)
			continue;
		int64_t delay = core_forecast(core, now, FORECAST_NS);
		most = GREATER(most, delay);
	}
	for (uint32_t i = 0; i < WAITERS_MAX && LOAD(&DELAYS->waiting) >> i; i++) {
		int64_t delay = waiting_forecast(DELAYS, i, now);
		most = GREATER(most, delay);
	}
	return most;
}

static uint32_t highest_rate(void)
{
	uint32_t highest = 0;
	for (uint32_t i = next_earning(0); i < CORES_MAX; i = next_earning(i + 1)) {
		uint32_t rate = LOAD(&core_at(DELAYS, i)->rate);
		highest = GREATER(highest, rate);
	}
	for (uint64_t i = 0, bits = LOAD(&DELAYS->waiting); i < WAITERS_MAX && bits >> i; i++) {
		uint32_t rate = bits >> i & 1 ? LOAD(&DELAYS->waiters[i].rate) : 0;
		highest = GREATER(highest, rate);
	}
	return highest;
}

int64_t lvr_account_debt(const struct virtual_time *account, int64_t now)
{
	int64_t debt = most_delay(account, now, account->core) - account->delay;
	return GREATER(debt, 0);
}

bool lvr_account_owes(const struct virtual_time *account)
{
	return virtual_time_owes(account, most_delay(account, account->at, account->core));
}

void lvr_account_set_rate(struct virtual_time *account, uint32_t rate)
{
	virtual_time_set_rate(account, DELAYS, rate);
	mark_earning(account->core, rate);
}

void lvr_account_show_rate(const struct virtual_time *account, bool shown)
{
	if (account->rate && owns_core(account))
		STORE(&core_at(DELAYS, account->core)->rate, shown ? account->rate : 0);
}

/** Before an update on `core`. If the thread has moved, it earns on its old core no more. */
static void move_to(const struct virtual_time *account, uint32_t core)
{
	if (core != account->core && owns_core(account)) {
		STORE(&core_at(DELAYS, account->core)->rate, 0);
		mark_earning(account->core, false);
	}
	mark_earning(core, account->rate);
}

static int64_t waive(struct virtual_time *account, struct interval interval, int64_t ns)
{
	return virtual_time_waive(account, ns, most_delay(account, interval.now, interval.core));
}

/** It was ready to run, but had no core. */
static void was_preempted(struct virtual_time *account, struct interval interval)
{
	if (interval.off_ns <= 0)
		return;
	if (!owns_core(account)) {
		waive(account, interval, virtual_time_queued(account, DELAYS, interval.off_ns));
		return;
	}
	// How much the delay rose meanwhile was not seen, so the present rates stand in for that.
	int64_t debt = most_delay(account, interval.now, interval.core) - account->delay;
	int64_t ns = virtual_time_displaced(account, interval.off_ns,
					    scaled(interval.off_ns, highest_rate()));
	if (ns > 0 && debt > 0)
		virtual_time_adjust(account, DELAYS, LESSER(ns, debt));
}

/**
 * For how long other programs had the core since a peer last had it. The peer ran on for up to a
 * tick after its last update, so no shorter time can be told.
 */
static int64_t lost_to_outsiders(const struct virtual_time *account, struct interval interval)
{
	if (interval.blocked || !interval.period_ns)
		return 0;
	int64_t ran = interval.now - account->at - interval.off_ns;
	int64_t ns =
		core_left_for(core_at(DELAYS, interval.core), interval.now - ran, interval.off_ns);
	return ns > interval.period_ns ? ns : 0;
}

/**
 * Time lost to a hypervisor or to another program counts as running: had the code been shorter,
 * less would have been lost.
 */
static void earn(struct virtual_time *account, struct interval interval)
{
	bool kept_core = !interval.blocked && interval.core == account->core && owns_core(account);
	int64_t off_ns = kept_core ? 0 : interval.off_ns - lost_to_outsiders(account, interval);
	move_to(account, interval.core);
	virtual_time_ran(account, DELAYS, interval.now, interval.core, off_ns);
}

int64_t lvr_account_ran(struct virtual_time *account, struct interval interval)
{
	int64_t guessed = 0;
	if (interval.blocked)
		guessed = waive(account, interval, interval.off_ns);
	else
		was_preempted(account, interval);
	earn(account, interval);
	return guessed;
}

void lvr_account_woke(struct virtual_time *account, struct interval interval, enum waker waker,
		      const struct wakeup *wakeup, int64_t since)
{
	int64_t signalled_at = LOAD(&wakeup->at);
	if (!interval.blocked) {
		was_preempted(account, interval);
	} else if (waker != WAKER_OUTSIDE && signalled_at > since) {
		// It goes on from its waker's virtual time. Waking takes as long as ever, but for
		// any time in the run queue behind another thread.
		int64_t delay = LOAD(&wakeup->delay) +
				core_busy_since(core_at(DELAYS, interval.core), signalled_at);
		waive(account, interval, LESSER(delay - account->delay, interval.off_ns));
	} else if (waker == WAKER_PEER) {
		waive(account, interval, interval.off_ns);
	}
	earn(account, interval);
}

void lvr_account_spun(struct virtual_time *account, int64_t now, uint32_t core)
{
	struct interval gap = { .now = now, .core = core, .off_ns = now - account->at };
	if (gap.off_ns > SPIN_GAP_NS) {
		// With nobody earning, all that the thread has to do is pause, and a gap is one.
		if (owns_core(account) && !highest_rate())
			waive(account, gap, gap.off_ns);
		else
			was_preempted(account, gap);
		account->at = now;
	}
	move_to(account, core);
	virtual_time_paused(account, DELAYS, now, core, 0);
}

void lvr_account_slept(struct virtual_time *account, int64_t now, uint32_t core)
{
	move_to(account, core);
	virtual_time_slept(account, DELAYS, now, core);
}
