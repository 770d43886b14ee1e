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
	lvr_me.on = !shm_is_closed(lvr_shm) && !LOAD(&lvr_halted);
	// For files and processes a real system call follows, which the engine sees.
	if (lvr_me.on && object != OBJECT_FILES && object != OBJECT_PROCESSES && !lvr_me.waiting)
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
	if (!lvr_me.waiting || lvr_me.waiting & WAIT_RUNTIME || LOAD(&lvr_halted))
		return;
	lvr_me.waiting = 0;
	hint_give(HINT_WOKE, waker == WAKER_OUTSIDE, 0);
}

void lvr_hint_time_site(size_t site)
{
	// Pauses slow a site down, so it has to slow down much more than that to count as normal
	// again.
	uint32_t now = (uint32_t)(lvr_monotonic_ns() / 1000), took = now - lvr_me.timed_at[site];
	uint32_t limit = CALLS_TIMED * (CALL_SPACING_NS / 1000) *
			 (lvr_me.site_rates[site] == SITE_HIGH ? 4 : 1);
	lvr_me.site_rates[site] = took < limit ? SITE_HIGH : SITE_NORMAL;
	lvr_me.timed_at[site] = now;
}
