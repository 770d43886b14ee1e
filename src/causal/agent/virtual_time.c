#include "causal/agent/virtual_time.h"

// A running thread reports within this. Past it, it is no longer assumed to be earning.
#define FORECAST_NS (10 * NS_PER_MS)

static struct core *core_of(const struct ledger *ledger)
{
	return &ledger->lab->bank.cores[ledger->core % CORES_MAX];
}

/** Others earn between their reports too. Waiting for those would pause a thread too late. */
static int64_t most_delay(const struct ledger *ledger, int64_t now, uint32_t own_core)
{
	const struct bank *bank = &ledger->lab->bank;
	int64_t most = LOAD(&bank->delay);
	for (uint32_t word = 0; word < LESSER(ledger->lab->core_words, CORES_MAX / 64); word++) {
		for (uint64_t bits = LOAD(&bank->earning[word]); bits; bits &= bits - 1) {
			uint32_t number = word * 64 + (uint32_t)__builtin_ctzll(bits);
			const struct core *core = &bank->cores[number];
			if (number == own_core % CORES_MAX || LOAD(&core->owner) == ledger->id)
				continue;
			int64_t delay = LOAD(&core->delay), ahead = now - LOAD(&core->at);
			ahead = GREATER(0, LESSER(ahead, FORECAST_NS));
			delay += ahead * LOAD(&core->rate) / WHOLE;
			most = GREATER(most, delay);
		}
	}
	return most;
}

int64_t lvr_ledger_debt(const struct ledger *ledger, int64_t now)
{
	int64_t debt = most_delay(ledger, now, ledger->core) - ledger->delay;
	return GREATER(debt, 0);
}

static void show_rate(const struct ledger *ledger, uint32_t rate)
{
	uint64_t *word = &ledger->lab->bank.earning[ledger->core % CORES_MAX / 64];
	uint64_t bit = 1ull << ledger->core % 64;
	STORE(&core_of(ledger)->rate, rate);
	if (rate && !(LOAD(word) & bit))
		__atomic_fetch_or(word, bit, __ATOMIC_SEQ_CST);
	else if (!rate && LOAD(word) & bit)
		__atomic_fetch_and(word, ~bit, __ATOMIC_SEQ_CST);
}

/** Add delay that this thread's core was used for, and let the others know. */
static void book(struct ledger *ledger, int64_t now, uint32_t core_number, int64_t spent)
{
	struct bank *bank = &ledger->lab->bank;
	if (core_number != ledger->core && LOAD(&core_of(ledger)->owner) == ledger->id)
		show_rate(ledger, 0);
	ledger->core = core_number;
	ledger->at = now;
	ledger->delay = GREATER(ledger->delay, LOAD(&bank->floor)) + spent;
	for (int64_t most; (most = LOAD(&bank->delay)) < ledger->delay;)
		SWAP_IF(&bank->delay, most, ledger->delay);

	// In this order, a reader that sees half of it expects too little.
	struct core *core = core_of(ledger);
	STORE(&core->at, now);
	STORE(&core->delay, ledger->delay);
	STORE(&core->owner, ledger->id);
	ledger->core_spent = LOAD(&core->spent) + spent;
	STORE(&core->spent, ledger->core_spent);
	show_rate(ledger, ledger->rate);
}

/** Take up to `ns` off the debt, at no cost. Returns how much that was. */
static int64_t waive(struct ledger *ledger, struct lapse lapse, int64_t ns)
{
	int64_t debt = most_delay(ledger, lapse.now, lapse.core) - ledger->delay;
	ns = GREATER(0, LESSER(ns, debt));
	ledger->delay += ns;
	return ns;
}

/** How fast the thread's debt rises while it does not pause. */
static uint32_t debt_rate(const struct ledger *ledger)
{
	const struct bank *bank = &ledger->lab->bank;
	uint32_t most = ledger->rate;
	for (uint32_t word = 0; word < LESSER(ledger->lab->core_words, CORES_MAX / 64); word++) {
		for (uint64_t bits = LOAD(&bank->earning[word]); bits; bits &= bits - 1) {
			uint32_t rate = LOAD(
				&bank->cores[word * 64 + (uint32_t)__builtin_ctzll(bits)].rate);
			most = GREATER(most, rate);
		}
	}
	return most - ledger->rate;
}

/**
 * A thread that stood in line for a core would have got it sooner by what was spent there. Another
 * program spends nothing, as it is not paused, so what the thread came to owe meanwhile stands in.
 */
static void stood_in_line(struct ledger *ledger, struct lapse lapse)
{
	int64_t spent = LOAD(&core_of(ledger)->spent) - ledger->core_spent;
	if (lapse.off_ns > 0 && LOAD(&core_of(ledger)->owner) == ledger->id)
		spent = lapse.off_ns * debt_rate(ledger) / WHOLE;
	if (spent > 0)
		waive(ledger, lapse, LESSER(spent, lapse.off_ns));
}

/**
 * Time lost to a hypervisor or to another program counts as running: had the code been shorter,
 * less would have been lost.
 */
static void earn(struct ledger *ledger, struct lapse lapse)
{
	bool kept_core = !lapse.blocked && lapse.core == ledger->core &&
			 LOAD(&core_of(ledger)->owner) == ledger->id;
	int64_t ran = lapse.now - ledger->at - (kept_core ? 0 : lapse.off_ns);
	book(ledger, lapse.now, lapse.core, ran * ledger->rate / WHOLE);
}

int64_t lvr_ledger_ran(struct ledger *ledger, struct lapse lapse)
{
	int64_t guessed = 0;
	if (lapse.blocked)
		guessed = waive(ledger, lapse, lapse.off_ns);
	else
		stood_in_line(ledger, lapse);
	earn(ledger, lapse);
	return guessed;
}

void lvr_ledger_woke(struct ledger *ledger, struct lapse lapse, enum waker waker,
		     const struct post *post, int64_t since)
{
	int64_t posted_at = LOAD(&post->at);
	if (!lapse.blocked) {
		stood_in_line(ledger, lapse);
	} else if (waker != WAKER_OUTSIDE && posted_at > since) {
		// It goes on from its waker's virtual time, if that is later than its own. Waking
		// takes as long as ever, but for any time in line behind another thread.
		const struct core *core = &ledger->lab->bank.cores[lapse.core % CORES_MAX];
		int64_t in_line = LOAD(&core->at) - posted_at;
		int64_t behind = LOAD(&post->delay) + GREATER(in_line, 0) - ledger->delay;
		waive(ledger, lapse, LESSER(behind, lapse.off_ns));
	} else if (waker == WAKER_PEER) {
		waive(ledger, lapse, lapse.off_ns);
	}
	earn(ledger, lapse);
}

void lvr_ledger_spun(struct ledger *ledger, int64_t now, uint32_t core)
{
	int64_t ns = now - ledger->at;
	if (ns > SPIN_GAP_NS) {
		struct lapse lapse = { now, core, ns, false };
		if (LOAD(&core_of(ledger)->owner) == ledger->id && !debt_rate(ledger))
			waive(ledger, lapse, ns);
		else
			stood_in_line(ledger, lapse);
		ns = 0;
	}
	book(ledger, now, core, ns);
}

void lvr_ledger_slept(struct ledger *ledger, int64_t now, uint32_t core)
{
	ledger->delay += now - ledger->at;
	book(ledger, now, core, 0);
}

void lvr_ledger_adjust(struct ledger *ledger, int64_t ns)
{
	ledger->delay += ns;
	ledger->core_spent += ns;
	FETCH_ADD(&core_of(ledger)->spent, ns);
	if (LOAD(&core_of(ledger)->owner) == ledger->id)
		STORE(&core_of(ledger)->delay, ledger->delay);
}

void lvr_ledger_set_rate(struct ledger *ledger, uint32_t rate)
{
	ledger->rate = rate;
	show_rate(ledger, rate);
}
