/*
 * Beside the kernel engine, the agent adds only what the kernel cannot know: the meetings that need
 * no system call, which lock or condition a futex belongs to, and who holds each lock.
 */
#include "profile/waits/state.h"

bool is_beyond_kernel(const struct activity *event)
{
	if (event->kind != ACTIVITY_SYNC)
		return event->kind == ACTIVITY_LOCK_SUM;
	enum sync_op op = event->sync.op;
	return op != SYNC_READ && op != SYNC_WRITE && op != SYNC_CLOSE && op != SYNC_POLL &&
	       op != SYNC_SLEEP && op != SYNC_REAP;
}

static void label_meeting(struct waits *waits, struct traced_thread *thread, uint64_t futex,
			  struct activity *event)
{
	const struct log_call *call = &thread->call;
	struct wait *wait = &event->wait;
	const struct call_traits *traits = &call_traits[call_kind_of(call)];
	// Once it has been signalled, a condition's waiter may have to wait for the lock.
	bool relocks =
		call_kind_of(call) == CALL_CONDITION &&
		(wait->kind == WAIT_LOCK || object_in(thread->process, futex) == call->other);
	if (traits->wait == WAIT_OTHER)
		return;
	wait->kind = relocks ? WAIT_LOCK : traits->wait;
	wait->object = relocks ? call->other : call->object;
	wait->name = object_name(waits, thread->process, wait->object,
				 relocks ? "lock" : traits->noun, thread->call_stack);
	if (wait->kind != WAIT_LOCK || !wait->object || wait->unfinished)
		return;
	uint32_t holder = object_holder(objects_get(&waits->objects, wait->object, event->time),
					activity_start(event));
	wait->waker_stack = holder ? holder : wait->waker_stack;
}

void waits_label(struct waits *waits, uint32_t tid, uint64_t futex, struct activity *event)
{
	// By then its waker's call has begun, and its own has not ended, though the two clocks
	// differ.
	waits_advance(waits, event->time - event->wait.in_line_ns / 2);
	struct traced_thread *thread = thread_find(waits, tid);
	if (!thread || !thread->call.head.time)
		return;
	if (futex)
		label_meeting(waits, thread, futex, event);
	event->wait.held = thread->call.held;
	event->wait.held_name =
		object_name(waits, thread->process, thread->call.held, "lock", thread->call_stack);
}

bool waits_hears(struct waits *waits, uint32_t tid, int64_t time)
{
	const struct traced_thread *thread = thread_find(waits, tid);
	if (thread && !thread->stream)
		waits_advance(waits, time);
	return thread && thread->stream;
}
