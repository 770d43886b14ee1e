#include "causal/agent/hints.h"

#include "runtime/shm/hint.h"

static uint64_t number_of(const void *object)
{
	return object ? (uint64_t)(wakeup_of(object) - lvr_shm->experiments.delays.wakeups) + 1 : 0;
}

void lvr_hint_start(void)
{
	lvr_me.on = lvr_me.hints = true;
	lvr_me.calls_max = UINT32_MAX;
	hint_give(HINT_ZONES, (uintptr_t)&lvr_me.zone_depth, 0);
}

void lvr_hint_act(const void *object, uint64_t variant)
{
	lvr_me.on = !shm_is_closed(lvr_shm);
	// A real system call is about to follow.
	if (object != OBJECT_FILES && object != OBJECT_PROCESSES && !lvr_me.waiting)
		hint_give(HINT_ACT, number_of(object), variant);
}

void lvr_hint_wait(unsigned flags, const void *object)
{
	if (!(flags & WAIT_SPINS))
		return;
	lvr_me.waiting = (uint8_t)(flags | WAIT_ON);
	hint_give(HINT_SPIN, number_of(object), 0);
}

void lvr_hint_woke(enum waker waker)
{
	if (!lvr_me.waiting || lvr_me.waiting & WAIT_RUNTIME)
		return;
	lvr_me.waiting = 0;
	hint_give(HINT_WOKE, waker == WAKER_OUTSIDE, 0);
}

void lvr_hint_time_site(size_t site)
{
	// Pauses slow a site down, and should not be what changes its treatment.
	uint32_t now = (uint32_t)(lvr_monotonic_ns() / 1000), took = now - lvr_me.timed_at[site];
	lvr_me.high_rate[site] =
		took < CALLS_TIMED * (CALL_SPACING_NS / 1000) * (lvr_me.high_rate[site] ? 4 : 1);
	lvr_me.timed_at[site] = now;
}
