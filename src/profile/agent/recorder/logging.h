/* The steps that calls.c and holds.c share. They are inlined, as they are most of a call's cost. */
#ifndef LEVER_PROFILE_AGENT_RECORDER_LOGGING_H
#define LEVER_PROFILE_AGENT_RECORDER_LOGGING_H

#include "profile/agent/recorder/calls.h"

#define WORTH_A_WALK_NS 200000

#define KIND_BIT(kind) (1u << (kind))
#define WAKING_CALLS                                                                \
	(KIND_BIT(CALL_UNLOCK) | KIND_BIT(CALL_SIGNAL) | KIND_BIT(CALL_BROADCAST) | \
	 KIND_BIT(CALL_POST) | KIND_BIT(CALL_FUTEX_WAKE) | KIND_BIT(CALL_SEND_SIGNAL))

static ALWAYS_INLINE enum call_kind kind_of(const struct open_call *call)
{
	return call->record.head.type - LOG_CALL;
}

static ALWAYS_INLINE struct held_lock *find_held(struct recorder *self, uint64_t object)
{
	for (struct held_lock *held = self->held + self->held_count; held-- > self->held;) {
		if (held->object == object)
			return held;
	}
	return NULL;
}

static ALWAYS_INLINE uint64_t innermost_held(const struct recorder *self, uint64_t but)
{
	for (const struct held_lock *held = self->held + self->held_count; held-- > self->held;) {
		if (held->object != but)
			return held->object;
	}
	return 0;
}

/** Enter, and find the call's site. If this returns a recorder, the caller must leave it. */
static ALWAYS_INLINE struct recorder *enter_site(struct open_call *call)
{
	struct recorder *self = lvr_call_recorder;
	if (!recorder_enter(self))
		return NULL;
	call->site = site_of(self, &call->caller);
	if (UNLIKELY(!call->site)) {
		recorder_leave(self);
		return NULL;
	}
	call->record.head.stack = call->site->id;
	return call->recorder = self;
}

static ALWAYS_INLINE int64_t start_time(struct recorder *self)
{
	int64_t now = recorder_now(self);
	if (!clock_is_due(self, now))
		return now;
	lvr_clock_log(self, false);
	return recorder_now(self);
}

/** Show the tool which call the thread is in, in case it stays there. */
static ALWAYS_INLINE void publish(struct recorder *self, const struct log_call *record)
{
	struct log_call *open = &self->block->open;
	STORE(&open->head.time, 0);
	__atomic_thread_fence(__ATOMIC_RELEASE);
	open->head.type = record->head.type;
	open->head.flags = record->head.flags;
	open->head.stack = record->head.stack;
	open->object = record->object;
	open->other = record->other;
	open->held = record->held;
	open->amount = record->amount;
	open->limit = record->limit;
	STORE(&open->head.time, record->head.time);
}

static ALWAYS_INLINE void append(struct recorder *self, struct log_call *record)
{
	if (record->end > record->head.time && clock_is_due(self, record->end))
		lvr_clock_log(self, true);
	else if (record->end - record->head.time >= BRIEF_NS &&
		 !(WAKING_CALLS & KIND_BIT(record->head.type - LOG_CALL)))
		self->sleeps_in_calls++;
	struct log_call *to = stream_reserve(self, sizeof(*to));
	if (!to)
		return;
	record->head.size = sizeof(*to);
	*to = *record;
	stream_commit(self, sizeof(*to));
}

static ALWAYS_INLINE void withdraw(struct recorder *self)
{
	STORE(&self->block->open.head.time, 0);
}

static ALWAYS_INLINE struct log_sum *sum_of(struct recorder *self, struct call_site *site,
					    const struct log_call *record, uint8_t limit)
{
	uint8_t kind = record->head.type - LOG_CALL;
	struct log_sum *sum = site->sums[0];
	site->summed++;
	if (UNLIKELY(site->period != self->period || !site->sum_count ||
		     site->id != record->head.stack || record->end >= self->period_end ||
		     sum->object != record->object || sum->kind != kind || sum->limit != limit))
		sum = lvr_sum_add(self, site, record->head.stack,
				  &(struct log_sum){ .stack = record->head.stack,
						     .kind = kind,
						     .limit = limit,
						     .object = record->object,
						     .first = record->end });
	if (sum)
		sum->last = record->end;
	return sum;
}

/** Add the time for which a lock has been held to its sum. */
static ALWAYS_INLINE void count_hold(struct recorder *self, struct held_lock *held, int64_t now)
{
	if (UNLIKELY(held->period != self->period)) {
		held->sum = lvr_sum_add(self, held->site, held->stack,
					&(struct log_sum){ .stack = held->stack,
							   .kind = held->kind,
							   .object = held->object,
							   .first = now });
		held->period = self->period;
	}
	if (held->sum) {
		held->sum->held_ns += GREATER(now - held->since, 0);
		held->sum->last = now;
	}
}

/** A site that stands for many stacks is not good enough for a long wait. */
static ALWAYS_INLINE void complete_stack(struct recorder *self, struct open_call *call)
{
	if (LIKELY(call->site->caller.sp) ||
	    call->record.end - call->record.head.time < WORTH_A_WALK_NS)
		return;
	struct call_site *site = site_find(self, &call->caller);
	site = site ? site : lvr_site_add(self, &call->caller, true);
	if (site) {
		call->site = site;
		call->record.head.stack = site->id;
	}
}

#endif
