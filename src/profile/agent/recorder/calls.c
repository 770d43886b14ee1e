#include "profile/agent/recorder/calls.h"

#include <string.h>
#include <time.h>

#define BRIEF_SYSTEM_CALL_NS 5000 // A call that always enters the kernel did not block.
#define LONG_HOLD_NS 10000
#define WORTH_A_WALK_NS 200000

#define KIND_BIT(kind) (1u << (kind))
#define SYSTEM_CALLS                                                                               \
	(KIND_BIT(CALL_REAP) | KIND_BIT(CALL_FUTEX_WAIT) | KIND_BIT(CALL_WRITE) |                  \
	 KIND_BIT(CALL_READ) | KIND_BIT(CALL_CLOSE) | KIND_BIT(CALL_POLL) | KIND_BIT(CALL_SLEEP) | \
	 KIND_BIT(CALL_FILE) | KIND_BIT(CALL_AWAIT_SIGNAL) | KIND_BIT(CALL_SEND_SIGNAL))
#define WAKING_CALLS                                                                \
	(KIND_BIT(CALL_UNLOCK) | KIND_BIT(CALL_SIGNAL) | KIND_BIT(CALL_BROADCAST) | \
	 KIND_BIT(CALL_POST) | KIND_BIT(CALL_FUTEX_WAKE) | KIND_BIT(CALL_SEND_SIGNAL))
// A replay needs every one of these, and so they are never summed.
#define TEAM_CALLS                                                                           \
	(KIND_BIT(CALL_TEAM_START) | KIND_BIT(CALL_TEAM_ENTER) | KIND_BIT(CALL_TEAM_LEAVE) | \
	 KIND_BIT(CALL_TEAM_END) | KIND_BIT(CALL_TEAM_BARRIER) | KIND_BIT(CALL_BARRIER))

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

static void note_queue(struct recorder *self, struct open_call *call)
{
	struct call_site *guard =
		self->held_count ? self->held[self->held_count - 1].site : self->released;
	call->site->guards_queue = true;
	if (guard)
		guard->guards_queue = true;
}

void lvr_call_begin(struct open_call *call)
{
	struct recorder *self =
		call->site && recorder_enter(call->recorder) ? call->recorder : enter_site(call);
	call->recorder = self;
	if (!self)
		return;
	struct log_call *record = &call->record;
	enum call_kind kind = kind_of(call);
	record->head.time = start_time(self);
	record->held = innermost_held(self, kind == CALL_CONDITION ? record->other : 0);
	if (kind == CALL_CONDITION || kind == CALL_SIGNAL || kind == CALL_BROADCAST)
		note_queue(self, call);
	struct held_lock *held = kind == CALL_CONDITION ? find_held(self, record->other) : NULL;
	if (held) {
		count_hold(self, held, record->head.time);
		record->amount = held->since;
	}
	publish(self, record);
	recorder_leave(self);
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

static ALWAYS_INLINE void log_or_sum(struct recorder *self, struct open_call *call)
{
	struct log_call *record = &call->record;
	uint32_t kind = KIND_BIT(kind_of(call));
	bool is_brief = record->end - record->head.time <
			(kind & SYSTEM_CALLS ? BRIEF_SYSTEM_CALL_NS : BRIEF_NS);
	// The kernel has said how many it woke.
	if (kind == KIND_BIT(CALL_FUTEX_WAKE))
		is_brief = !record->amount;
	if (is_brief && record->head.flags & CALL_WAIT_ONLY)
		return;
	if (!is_brief || !call->site->is_busy || kind & TEAM_CALLS) {
		append(self, record);
		sums_count_logged(self, call->site, record->end);
	} else if (record->head.flags & CALL_FAILED) {
		call->site->summed++;
	} else {
		struct log_sum *sum =
			sum_of(self, call->site, record,
			       kind == KIND_BIT(CALL_PROGRESS) ? (uint8_t)record->limit : 0);
		if (sum) {
			sum->count++;
			sum->amount += kind == KIND_BIT(CALL_CONDITION) ? 0 : record->amount;
		}
	}
}

void lvr_call_end(struct open_call *call)
{
	struct recorder *self = call->recorder;
	if (!recorder_enter(self))
		return;
	struct log_call *record = &call->record;
	record->end = recorder_now(self);
	struct held_lock *held =
		kind_of(call) == CALL_CONDITION ? find_held(self, record->other) : NULL;
	if (held)
		held->since = record->end;
	complete_stack(self, call);
	log_or_sum(self, call);
	withdraw(self);
	recorder_leave(self);
}

void lvr_call_mark(struct open_call *call)
{
	struct recorder *self = enter_site(call);
	if (!self)
		return;
	call->record.head.time = call->record.end = start_time(self);
	log_or_sum(self, call);
	recorder_leave(self);
}

void lvr_call_timed_out(struct open_call *call, const struct timespec *deadline)
{
	if ((uint64_t)deadline->tv_sec >= INT64_MAX / NS_PER_S - 1)
		return;
	struct timespec real = { 0 };
	clock_gettime(CLOCK_REALTIME, &real);
	int64_t now = lvr_monotonic_ns(), due = deadline->tv_sec * NS_PER_S + deadline->tv_nsec;
	if (due > now)
		due += now - (real.tv_sec * NS_PER_S + real.tv_nsec);
	if (due >= call->record.head.time && due <= now)
		call->record.due = due;
}

void lvr_lock_prepare(struct open_call *call)
{
	struct recorder *self = enter_site(call);
	if (!self)
		return;
	// Not while it holds the lock, where others would wait for the system call.
	if (UNLIKELY(self->reads_clocks))
		start_time(self);
	recorder_leave(self);
}

static ALWAYS_INLINE void hold(struct recorder *self, const struct open_call *call,
			       struct log_sum *sum, bool is_logged)
{
	// The oldest gives way. It is most likely one that another thread has released.
	if (UNLIKELY(self->held_count == HELD_MAX))
		memmove(self->held, self->held + 1, --self->held_count * sizeof(*self->held));
	self->held[self->held_count++] = (struct held_lock){
		call->record.object,	 call->record.end, call->site,	  sum,
		call->record.head.stack, self->period,	   kind_of(call), is_logged
	};
}

void lvr_lock_end(struct open_call *call, bool is_taken)
{
	struct recorder *self = call->recorder;
	if (!recorder_enter(self))
		return;
	struct log_call *record = &call->record;
	record->end = recorder_now(self);
	bool has_waited = record->head.time;
	record->head.time = has_waited ? record->head.time : record->end;
	int64_t ns = record->end - record->head.time;
	complete_stack(self, call);

	bool is_logged = !call->site->is_busy;
	struct log_sum *sum = is_taken || has_waited ? sum_of(self, call->site, record, 0) : NULL;
	if (sum) {
		sum->count++;
		// A call with a deadline is made without trying first.
		sum->amount += has_waited && (record->amount || ns >= BRIEF_NS);
		sum->wait_ns += record->amount || ns >= BRIEF_NS ? ns : 0;
	}
	record->head.flags |= (is_taken ? 0 : CALL_FAILED) | (is_logged ? 0 : CALL_WAIT_ONLY);
	if (is_logged || ns >= BRIEF_NS)
		append(self, record);
	if (is_logged)
		sums_count_logged(self, call->site, record->end);
	if (is_taken)
		hold(self, call, sum, is_logged);
	if (has_waited)
		withdraw(self);
	recorder_leave(self);
}

void lvr_unlock_begin(struct open_call *call)
{
	struct recorder *self = lvr_call_recorder;
	if (!recorder_enter(self))
		return;
	struct log_call *record = &call->record;
	struct held_lock *held = find_held(self, record->object);
	call->recorder = self;
	record->head.time = recorder_now(self);
	record->other = (uint64_t)(held ? held->since : record->head.time);
	record->head.flags = held && held->is_logged ? 0 : CALL_WAIT_ONLY;
	if (held) {
		count_hold(self, held, record->head.time);
		record->head.stack = held->stack;
		call->site = self->released = held->site;
		for (self->held_count--; held < self->held + self->held_count; held++)
			held[0] = held[1];
	}
	publish(self, record);
	recorder_leave(self);
}

void lvr_unlock_end(struct open_call *call)
{
	struct recorder *self = call->recorder;
	if (!recorder_enter(self))
		return;
	struct log_call *record = &call->record;
	record->end = recorder_now(self);
	if (!(record->head.flags & CALL_WAIT_ONLY)) {
		append(self, record);
		sums_count_logged(self, call->site, record->end);
	} else if (record->end - record->head.time >= BRIEF_NS ||
		   record->head.time - (int64_t)record->other >= LONG_HOLD_NS) {
		append(self, record);
	}
	withdraw(self);
	recorder_leave(self);
}
