#include "causal/agent/self.h"

#include "causal/agent/entry.h"
#include "causal/agent/hints.h"
#include "causal/agent/peers.h"

#include <pthread.h>
#include <unistd.h>

#define SILENCE_NS (100 * NS_PER_MS)

__thread struct causal_self lvr_me;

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
	lvr_entry_account(entry);
	advance();
	uint32_t rate = me.account.rate;
	lvr_entry_pay(entry);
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

int64_t lvr_virtual_now(void)
{
	int64_t now = lvr_monotonic_ns();
	if (!me.on || me.hints)
		return now - LOAD(&EXPERIMENTS->delays.most);
	return now - virtual_time_delay_at(&me.account, now);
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
