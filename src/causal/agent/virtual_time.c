#include "causal/agent/virtual_time.h"

// A running thread reports within this. Past it, it is no longer assumed to be earning.
#define FORECAST_NS (10 * NS_PER_MS)

static struct core *core_of(const struct virtual_time *account)
{
	return &account->experiments->delays.cores[account->core % CORES_MAX];
}

/** Others earn between their reports too. Waiting for those would pause a thread too late. */
static int64_t most_delay(const struct virtual_time *account, int64_t now, uint32_t own_core)
{
	const struct delays *delays = &account->experiments->delays;
	int64_t most = LOAD(&delays->most);
	for (uint32_t word = 0; word < LESSER(account->experiments->core_words, CORES_MAX / 64);
	     word++) {
		for (uint64_t bits = LOAD(&delays->earning[word]); bits; bits &= bits - 1) {
			uint32_t number = word * 64 + (uint32_t)__builtin_ctzll(bits);
			const struct core *core = &delays->cores[number];
			if (number == own_core % CORES_MAX || LOAD(&core->owner) == account->id)
				continue;
			int64_t delay = LOAD(&core->delay), ahead = now - LOAD(&core->at);
			ahead = GREATER(0, LESSER(ahead, FORECAST_NS));
			delay += ahead * LOAD(&core->rate) / WHOLE;
			most = GREATER(most, delay);
		}
	}
	return most;
}

int64_t lvr_virtual_time_debt(const struct virtual_time *account, int64_t now)
{
	int64_t debt = most_delay(account, now, account->core) - account->delay;
	return GREATER(debt, 0);
}

static void show_rate(const struct virtual_time *account, uint32_t rate)
{
	uint64_t *word = &account->experiments->delays.earning[account->core % CORES_MAX / 64];
	uint64_t bit = 1ull << account->core % 64;
	STORE(&core_of(account)->rate, rate);
	if (rate && !(LOAD(word) & bit))
		__atomic_fetch_or(word, bit, __ATOMIC_SEQ_CST);
	else if (!rate && LOAD(word) & bit)
		__atomic_fetch_and(word, ~bit, __ATOMIC_SEQ_CST);
}

/** Add delay that this thread's core was used for, and let the others know. */
static void book(struct virtual_time *account, int64_t now, uint32_t core_number, int64_t spent)
{
	struct delays *delays = &account->experiments->delays;
	if (core_number != account->core && LOAD(&core_of(account)->owner) == account->id)
		show_rate(account, 0);
	account->core = core_number;
	account->at = now;
	account->delay = GREATER(account->delay, LOAD(&delays->floor)) + spent;
	for (int64_t most; (most = LOAD(&delays->most)) < account->delay;)
		SWAP_IF(&delays->most, most, account->delay);

	// In this order, a reader that sees half of it expects too little.
	struct core *core = core_of(account);
	STORE(&core->at, now);
	STORE(&core->delay, account->delay);
	STORE(&core->owner, account->id);
	account->core_spent = LOAD(&core->spent) + spent;
	STORE(&core->spent, account->core_spent);
	show_rate(account, account->rate);
}

/** Take up to `ns` off the debt, at no cost. Returns how much that was. */
static int64_t waive(struct virtual_time *account, struct interval interval, int64_t ns)
{
	int64_t debt = most_delay(account, interval.now, interval.core) - account->delay;
	ns = GREATER(0, LESSER(ns, debt));
	account->delay += ns;
	return ns;
}

/** How fast the thread's debt rises while it does not pause. */
static uint32_t debt_rate(const struct virtual_time *account)
{
	const struct delays *delays = &account->experiments->delays;
	uint32_t most = account->rate;
	for (uint32_t word = 0; word < LESSER(account->experiments->core_words, CORES_MAX / 64);
	     word++) {
		for (uint64_t bits = LOAD(&delays->earning[word]); bits; bits &= bits - 1) {
			uint32_t rate = LOAD(
				&delays->cores[word * 64 + (uint32_t)__builtin_ctzll(bits)].rate);
			most = GREATER(most, rate);
		}
	}
	return most - account->rate;
}

/**
 * A thread that stood in line for a core would have got it sooner by what was spent there. Another
 * program spends nothing, as it is not paused, so what the thread came to owe meanwhile stands in.
 */
static void stood_in_line(struct virtual_time *account, struct interval interval)
{
	int64_t spent = LOAD(&core_of(account)->spent) - account->core_spent;
	if (interval.off_ns > 0 && LOAD(&core_of(account)->owner) == account->id)
		spent = interval.off_ns * debt_rate(account) / WHOLE;
	if (spent > 0)
		waive(account, interval, LESSER(spent, interval.off_ns));
}

/**
 * Time lost to a hypervisor or to another program counts as running: had the code been shorter,
 * less would have been lost.
 */
static void earn(struct virtual_time *account, struct interval interval)
{
	bool kept_core = !interval.blocked && interval.core == account->core &&
			 LOAD(&core_of(account)->owner) == account->id;
	int64_t ran = interval.now - account->at - (kept_core ? 0 : interval.off_ns);
	book(account, interval.now, interval.core, ran * account->rate / WHOLE);
}

int64_t lvr_virtual_time_ran(struct virtual_time *account, struct interval interval)
{
	int64_t guessed = 0;
	if (interval.blocked)
		guessed = waive(account, interval, interval.off_ns);
	else
		stood_in_line(account, interval);
	earn(account, interval);
	return guessed;
}

void lvr_virtual_time_woke(struct virtual_time *account, struct interval interval, enum waker waker,
			   const struct wakeup *wakeup, int64_t since)
{
	int64_t signalled_at = LOAD(&wakeup->at);
	if (!interval.blocked) {
		stood_in_line(account, interval);
	} else if (waker != WAKER_OUTSIDE && signalled_at > since) {
		// It goes on from its waker's virtual time, if that is later than its own. Waking
		// takes as long as ever, but for any time in line behind another thread.
		const struct core *core =
			&account->experiments->delays.cores[interval.core % CORES_MAX];
		int64_t in_line = LOAD(&core->at) - signalled_at;
		int64_t behind = LOAD(&wakeup->delay) + GREATER(in_line, 0) - account->delay;
		waive(account, interval, LESSER(behind, interval.off_ns));
	} else if (waker == WAKER_PEER) {
		waive(account, interval, interval.off_ns);
	}
	earn(account, interval);
}

void lvr_virtual_time_spun(struct virtual_time *account, int64_t now, uint32_t core)
{
	int64_t ns = now - account->at;
	if (ns > SPIN_GAP_NS) {
		struct interval interval = { now, core, ns, false };
		if (LOAD(&core_of(account)->owner) == account->id && !debt_rate(account))
			waive(account, interval, ns);
		else
			stood_in_line(account, interval);
		ns = 0;
	}
	book(account, now, core, ns);
}

void lvr_virtual_time_slept(struct virtual_time *account, int64_t now, uint32_t core)
{
	account->delay += now - account->at;
	book(account, now, core, 0);
}

void lvr_virtual_time_adjust(struct virtual_time *account, int64_t ns)
{
	account->delay += ns;
	account->core_spent += ns;
	FETCH_ADD(&core_of(account)->spent, ns);
	if (LOAD(&core_of(account)->owner) == account->id)
		STORE(&core_of(account)->delay, account->delay);
}

void lvr_virtual_time_set_rate(struct virtual_time *account, uint32_t rate)
{
	account->rate = rate;
	show_rate(account, rate);
}
