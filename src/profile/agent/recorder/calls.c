#include "profile/agent/recorder/logging.h"

#include <time.h>

#define BRIEF_SYSTEM_CALL_NS 5000 // A call that always enters the kernel did not block.

#define SYSTEM_CALLS                                                                               \
	(KIND_BIT(CALL_REAP) | KIND_BIT(CALL_FUTEX_WAIT) | KIND_BIT(CALL_WRITE) |                  \
	 KIND_BIT(CALL_READ) | KIND_BIT(CALL_CLOSE) | KIND_BIT(CALL_POLL) | KIND_BIT(CALL_SLEEP) | \
	 KIND_BIT(CALL_FILE) | KIND_BIT(CALL_AWAIT_SIGNAL) | KIND_BIT(CALL_SEND_SIGNAL))
// A replay needs every one of these, and so they are never summed.
#define TEAM_CALLS                                                                           \
	(KIND_BIT(CALL_TEAM_START) | KIND_BIT(CALL_TEAM_ENTER) | KIND_BIT(CALL_TEAM_LEAVE) | \
	 KIND_BIT(CALL_TEAM_END) | KIND_BIT(CALL_TEAM_BARRIER) | KIND_BIT(CALL_BARRIER))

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
