/* Logs the taking and releasing of locks. */
#include "profile/agent/recorder/holds.h"

#define LONG_HOLD_NS 10000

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
		hold(self, call->site, record, sum)->is_logged = is_logged;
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
		record->head.stack = held->stack;
		call->site = held->site;
		let_go(self, held, record->head.time);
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
