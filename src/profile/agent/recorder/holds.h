/* The locks that a thread holds, and the short way for a busy one that nobody is waiting for. */
#ifndef LEVER_PROFILE_AGENT_RECORDER_HOLDS_H
#define LEVER_PROFILE_AGENT_RECORDER_HOLDS_H

#include "profile/agent/recorder/logging.h"

#include <string.h>

static ALWAYS_INLINE struct held_lock *hold(struct recorder *self, struct call_site *site,
					    const struct log_call *taken, struct log_sum *sum)
{
	// The oldest gives way. It is most likely one that another thread has released.
	if (UNLIKELY(self->held_count == HELD_MAX))
		memmove(self->held, self->held + 1, --self->held_count * sizeof(*self->held));
	struct held_lock *held = &self->held[self->held_count++];
	*held = (struct held_lock){ .object = taken->object,
				    .since = taken->end,
				    .site = site,
				    .sum = sum,
				    .stack = taken->head.stack,
				    .period = self->period,
				    .kind = taken->head.type - LOG_CALL };
	return held;
}

static ALWAYS_INLINE void let_go(struct recorder *self, struct held_lock *held, int64_t now)
{
	count_hold(self, held, now);
	self->released = held->site;
	for (self->held_count--; held < self->held + self->held_count; held++)
		held[0] = held[1];
}

/** NULL unless calls from there are summed. If not, the thread has entered. */
static ALWAYS_INLINE struct call_site *busy_site_enter(struct recorder *self, struct frame caller)
{
	if (!recorder_enter(self))
		return NULL;
	struct call_site *site = site_find(self, &caller);
	if (LIKELY(site && site->is_busy))
		return site;
	recorder_leave(self);
	return NULL;
}

static ALWAYS_INLINE void busy_lock_hold(struct recorder *self, struct call_site *site,
					 enum call_kind kind, uint64_t object)
{
	struct log_call taken = { .head = { .type = LOG_CALL + kind, .stack = site->id },
				  .end = recorder_now(self),
				  .object = object };
	struct log_sum *sum = sum_of(self, site, &taken, 0);
	if (sum)
		sum->count++;
	hold(self, site, &taken, sum);
}

/** Before releasing it. False if that has to be logged after all. */
static ALWAYS_INLINE bool busy_lock_let_go(struct recorder *self, uint64_t object)
{
	if (!recorder_enter(self))
		return false;
	struct held_lock *held = find_held(self, object);
	bool is_summed = held && !held->is_logged;
	if (is_summed)
		let_go(self, held, recorder_now(self));
	recorder_leave(self);
	return is_summed;
}

#endif
