/* What a thread does at each tick: take a sample, review its call sites, and pause if it owes. */
#include "causal/agent/entry.h"
#include "causal/agent/target_waits.h"
#include "runtime/shm/spinning.h"

#include <string.h>

#define TICK_PAUSE_MAX_NS (20 * NS_PER_MS) // The program's signals are blocked meanwhile.
#define RECOUNT_TICKS 8
#define WAIT_TICKS_MAX 3
#define DEFERRALS_MAX 4
// Unseen waits count only as far as the thread also works, or any idle helper would spoil a run.
#define UNSEEN_PER_WORK 20

static bool has_spin_hint(uintptr_t pc)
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

/** Returns whether the thread is in a spin loop of the program's own. */
static bool take_sample(const struct entry *entry, const struct tick *tick)
{
	struct stack stack;
	stack.flags = 0;
	if (!lvr_stack_walk(tick->context, &stack)) {
		FETCH_ADD(&EXPERIMENTS->dropped_ns, tick->weight_ns);
		return false;
	}
	struct context context = current_context();
	bool hit = lvr_is_in(&stack, context.target);
	int64_t age = me.waiting ? entry->now - me.waiting_since : me.age_ns;
	if (!entry->idle && share_needs_correction(EXPERIMENTS, context, tick->weight_ns))
		virtual_time_correct(&me.account, &EXPERIMENTS->delays, tick->weight_ns, hit,
				     entry->speedup);
	share_learn(EXPERIMENTS, context, (struct share_sample){ hit, tick->weight_ns, age });
	if (hit)
		stage_note_hit(EXPERIMENTS, tick->weight_ns);
	stack.flags |= lock_use_flags(me.locks);
	lvr_sample_give(tick, &stack, stage_number(EXPERIMENTS), me.zones,
			LESSER(me.zone_depth, ZONE_DEPTH_MAX), NULL);
	return stack_spins(lvr_shm, stack.places, stack.depth) ||
	       has_spin_hint(lvr_frame_of(tick->context).pc);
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
	if (me.locks.holding && me.deferrals++ < DEFERRALS_MAX) {
		me.pause_deferred = true;
		return;
	}
	int64_t until = me.account.at;
	lvr_account_set_rate(&me.account, 0);
	do {
		until = GREATER(until + tick->period_ns, me.account.at);
		for (lvr_entry_spin();
		     me.account.at < until && lvr_account_debt(&me.account, me.account.at);
		     lvr_entry_spin())
			relax();
	} while (lvr_account_debt(&me.account, me.account.at) >= tick->period_ns &&
		 until - entry->now < TICK_PAUSE_MAX_NS);
	lvr_ticker_skip();
	lvr_entry_spin();
	me.deferrals = 0;
}

void lvr_on_tick(const struct tick *tick)
{
	struct entry entry;
	if (me.waiting & WAIT_SPINS || !enter(&entry, lvr_frame_of(tick->context).sp - 4096))
		return;
	me.ticked_at = entry.now;
	me.period_ns = tick->period_ns;
	// No call works for this long in user mode: a signal handler has jumped out of it.
	me.ticks_waiting += me.waiting && !tick->in_kernel;
	if (!me.waiting || me.ticks_waiting > WAIT_TICKS_MAX)
		lvr_entry_account(&entry);
	bool is_spinning = false;
	if (!me.waiting || me.waiting & WAIT_WORKS || tick->in_kernel)
		is_spinning = take_sample(&entry, tick);
	if (!tick->in_kernel)
		review_sites(tick);
	// Nothing says what a spin waited for, so any delay that was earned meanwhile is a guess.
	int64_t most = LOAD(&EXPERIMENTS->delays.most);
	if (is_spinning && !entry.idle)
		me.unseen_ns += LESSER(most - me.most_at_tick, 2 * (int64_t)tick->period_ns);
	me.most_at_tick = most;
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
