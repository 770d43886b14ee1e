/*
 * Speeding up the target's own waits for timers, devices and programs outside the experiment.
 *
 * A thread earns delay through such a wait, as it does by running. But only once a wait is over is
 * it known what ended it. So each context learns what share of its waiting counts, and the other
 * threads pause by that forecast. Afterwards the thread's stack settles what it has earned.
 */
#ifndef LEVER_CAUSAL_RULES_WAITING_H
#define LEVER_CAUSAL_RULES_WAITING_H

#include "causal/rules/share.h"
#include "causal/rules/virtual_time.h"

/** A shorter wait is not worth a walk of the stack. */
#define WAIT_MIN_NS 20000
/** A blocked thread makes no updates, so its forecast reaches further than a running one's. */
#define WAIT_FORECAST_NS (200 * NS_PER_MS)

/** The waiting that follows a call has a share apart from the running. */
static ALWAYS_INLINE struct context waiting_context(struct context context)
{
	context.calls = ~context.calls;
	return context;
}

/** Whether to sample a wait, so that short ones are sampled in proportion to their length. */
static ALWAYS_INLINE bool waiting_is_sampled(int64_t ns, uint32_t period_ns, uint32_t random)
{
	return ns >= WAIT_MIN_NS && period_ns && random % period_ns < ns;
}

/** The thread is about to block, and is expected to earn at `rate` meanwhile. */
static ALWAYS_INLINE void waiting_announce(const struct virtual_time *account,
					   struct delays *delays, uint32_t rate)
{
	uint64_t slot = WITHIN(account->id, WAITERS_MAX);
	struct core *waiter = &delays->waiters[slot];
	STORE(&waiter->at, account->at);
	STORE(&waiter->delay, account->delay);
	STORE(&waiter->owner, account->id);
	STORE(&waiter->rate, rate);
	__sync_fetch_and_or(&delays->waiting, 1ull << slot);
}

/** Its wait is over. If another thread has taken its slot, that one's forecast stays. */
static ALWAYS_INLINE void waiting_retract(const struct virtual_time *account, struct delays *delays)
{
	uint64_t slot = WITHIN(account->id, WAITERS_MAX);
	if (LOAD(&delays->waiters[slot].owner) == account->id)
		__sync_fetch_and_and(&delays->waiting, ~(1ull << slot));
}

/** The delay that the thread in a slot has by `now`, or 0 if there is none. */
static ALWAYS_INLINE int64_t waiting_forecast(const struct delays *delays, uint64_t slot,
					      int64_t now)
{
	slot = WITHIN(slot, WAITERS_MAX);
	return LOAD(&delays->waiting) >> slot & 1 ?
		       core_forecast(&delays->waiters[slot], now, WAIT_FORECAST_NS) :
		       0;
}

/** How much of a wait of `ns` that ends `now` lies within the present experiment. */
static ALWAYS_INLINE int64_t waiting_span(const struct delays *delays, int64_t now, int64_t ns)
{
	int64_t since_start = now - LOAD(&delays->floor_at);
	return LESSER(ns, since_start);
}

/** Add delay that was earned without a core, or take some back. */
static ALWAYS_INLINE void waiting_earn(struct virtual_time *account, struct delays *delays,
				       int64_t ns)
{
	int64_t floor = LOAD(&delays->floor);
	account->delay = GREATER(account->delay, floor) + ns;
	delays_raise(delays, account->delay);
}

/** A `hit` is a wait in the target that no thread of the experiment ended. */
static ALWAYS_INLINE void waiting_learn(struct experiment_shm *experiments, struct context context,
					bool hit, int64_t ns)
{
	// Most waits are never a hit, and need no slot.
	if (ns >= WAIT_MIN_NS && (hit || share_find(experiments, context)))
		share_learn(experiments, context,
			    (struct share_sample){ hit, (uint32_t)LESSER(ns, SHARE_NS_MAX), 0 });
}

#endif
