/* Turns each stretch for which a thread was off its CPU into a wait. */
#include "profile/waits/state.h"

#define TIMER_SLACK_NS 50000 // Linux's default: a timer may fire this much late.
#define RACE_NS 20000 // A call that began before a thread blocked may take this long to wake it.

static enum wait_kind kind_of_wait(const struct traced_thread *thread)
{
	enum call_kind kind = call_kind_of(&thread->call);
	uint8_t flags = thread->call.head.flags;
	if (thread->is_signalled)
		return WAIT_LOCK;
	if (kind == CALL_POLL || !(flags & (CALL_ON_SOCKET | CALL_ON_TIMER)))
		return call_traits[kind].wait;
	return flags & CALL_ON_SOCKET ? WAIT_SOCKET : WAIT_SLEEP;
}

static uint64_t object_of_wait(const struct traced_thread *thread)
{
	return thread->is_signalled ? thread->call.other : thread->call.object;
}

void thread_await(struct waits *waits, struct traced_thread *thread)
{
	if (thread->awaited || !thread->call.head.time)
		return;
	// A writer waits for room, and what the others wait for is known when they return.
	enum call_kind kind = call_kind_of(&thread->call);
	if (kind == CALL_WRITE || kind == CALL_POLL || kind == CALL_JOIN || kind == CALL_REAP)
		return;
	thread->awaited = object_of_wait(thread);
	if (thread->awaited)
		object_block(objects_get(&waits->objects, thread->awaited, thread->since));
}

static void set_woken_at(struct activity *wait, int64_t time)
{
	wait->wait.in_line_ns = GREATER(LESSER(wait->time - time, wait->ns), 0);
}

/** False if that release cannot have ended the wait. */
static bool set_waker(struct activity *wait, struct release release)
{
	int64_t start = activity_start(wait);
	if (!release.time || release.time > wait->time || release.end < start - RACE_NS ||
	    release.track == wait->track)
		return false;
	wait->wait.waker = release.track;
	wait->wait.waker_stack = release.stack;
	// Of a call that was already under way, it is not known when it woke the thread.
	if (release.time >= start)
		set_woken_at(wait, release.time);
	return true;
}

static void find_waker(struct waits *waits, struct traced_thread *thread, struct activity *wait)
{
	int64_t start = activity_start(wait);
	struct object *object = objects_get(&waits->objects, thread->awaited, wait->time);
	bool sees_switches = waits->options.sees_switches;
	struct release release =
		object_unblock(object, sees_switches ? start : thread->call.head.time);
	bool is_lock = wait->wait.kind == WAIT_LOCK;
	thread->awaited = 0;
	// Without its switches, one stretch stands for all of a thread's tries at a lock.
	if ((is_lock && !sees_switches) || !release.time)
		release = object->last;
	else
		release.end = INT64_MAX;
	bool is_woken = set_waker(wait, release);
	uint32_t holder = is_woken && is_lock ? object_holder(object, start) : 0;
	wait->wait.waker_stack = holder ? holder : wait->wait.waker_stack;
	if (wait->wait.kind != WAIT_CONDITION)
		return;
	thread->is_signalled = is_woken;
	if (is_woken && !sees_switches) {
		int64_t unlocked =
			objects_get(&waits->objects, thread->call.other, wait->time)->last.time;
		set_woken_at(wait, GREATER(unlocked, wait->time - wait->wait.in_line_ns));
	}
}

static void emit_pending(struct waits *waits, struct traced_thread *thread)
{
	struct activity *wait = &thread->pending;
	if (!wait->ns)
		return;
	const struct log_call *call = &thread->call;
	const char *noun =
		wait->wait.object == call->object ? call_traits[call_kind_of(call)].noun : "lock";
	noun = wait->wait.kind == WAIT_SOCKET ? "socket" :
	       wait->wait.kind == WAIT_SLEEP  ? "timer" :
						noun;
	wait->stack = thread->call_stack.stack;
	wait->wait.name =
		object_name(waits, thread->process, wait->wait.object, noun, thread->call_stack);
	wait->wait.held = call->held;
	wait->wait.held_name =
		object_name(waits, thread->process, call->held, "lock", thread->call_stack);
	waits_emit(waits, wait);
	wait->ns = 0;
}

void thread_leave_cpu(struct waits *waits, struct traced_thread *thread, int64_t time,
		      enum thread_state state)
{
	if (thread->state != THREAD_RUNNING) // The switch between was lost.
		return;
	thread->state = state;
	thread->since = GREATER(time, thread->since);
	if (state == THREAD_BLOCKED)
		thread_await(waits, thread);
}

static void end_wait_outside_calls(struct waits *waits, struct traced_thread *thread,
				   struct activity *wait)
{
	if (thread->spawned != NO_TRACK) {
		wait->wait.kind = WAIT_CHILD;
		wait->wait.waker = thread->spawned;
	} else if (thread->process->has_agent) {
		waits->unexplained_ns += wait->ns;
	}
	waits_emit(waits, wait);
}

void thread_enter_cpu(struct waits *waits, struct traced_thread *thread, int64_t time)
{
	enum thread_state state = thread->state;
	if (state == THREAD_RUNNING)
		return;
	time = GREATER(time, thread->since + 1);
	struct activity wait = { .kind = ACTIVITY_WAIT,
				 .time = time,
				 .ns = time - thread->since,
				 .track = thread->track,
				 .wait = { .waker = NO_TRACK } };
	thread->state = THREAD_RUNNING;
	thread->since = time;
	thread->off_ns += wait.ns;
	if (state == THREAD_IN_LINE) {
		wait.wait.kind = WAIT_CORE;
		wait.wait.in_line_ns = wait.ns;
		waits_emit(waits, &wait);
		return;
	}
	if (thread->call.head.time) {
		emit_pending(waits, thread);
		wait.wait.kind = kind_of_wait(thread);
		wait.wait.object = object_of_wait(thread);
		if (thread->awaited)
			find_waker(waits, thread, &wait);
		else if (call_kind_of(&thread->call) == CALL_WRITE && wait.wait.object)
			set_waker(&wait,
				  objects_get(&waits->objects, wait.wait.object, time)->last_read);
		thread->pending = wait;
	} else {
		end_wait_outside_calls(waits, thread, &wait);
	}
	thread->spawned = NO_TRACK;
}

/** A process ends some time after its last thread, so its parent was not in line all the while. */
static void set_ended_child(struct activity *wait, struct release end)
{
	if (end.time < activity_start(wait) - NS_PER_S ||
	    !set_waker(wait, (struct release){ end.time, INT64_MAX, end.track, 0 }))
		return;
	wait->wait.kind = WAIT_CHILD;
	wait->wait.in_line_ns = 0;
}

static void complete_poll(struct waits *waits, const struct traced_thread *thread,
			  struct activity *wait)
{
	const struct log_call *call = &thread->call;
	wait->wait.object = call->object;
	if (!call->object)
		return;
	const struct object *object = objects_get(&waits->objects, call->object, call->end);
	bool wanted_room = call->other;
	if (wanted_room)
		set_waker(wait, object->last_read);
	else if (!set_waker(wait, object->first_unread))
		set_waker(wait, object->last);
}

/** Add what the call's result says of its last wait. */
static void complete_pending(struct waits *waits, struct traced_thread *thread,
			     struct activity *wait)
{
	const struct log_call *call = &thread->call;
	enum call_kind kind = call_kind_of(call);
	bool is_interrupted = kind == CALL_AWAIT_SIGNAL || (kind == CALL_POLL && call->amount < 0);
	struct release child_end = thread->process->child_end;
	if (call->due && wait->wait.kind == call_traits[kind].wait) {
		wait->wait.waker = NO_TRACK;
		wait->wait.waker_stack = 0;
		set_woken_at(wait, call->due + TIMER_SLACK_NS);
	} else if (is_interrupted && wait->wait.waker == NO_TRACK) {
		if (child_end.time >= activity_start(wait))
			set_ended_child(wait, child_end);
	} else if (kind == CALL_POLL) {
		complete_poll(waits, thread, wait);
	} else if (kind == CALL_FILE) {
		wait->wait.object = call->object;
	} else if (call->head.flags & CALL_FAILED) {
		return;
	} else if (kind == CALL_JOIN) {
		set_waker(wait, objects_get(&waits->objects, call->object, call->end)->last);
	} else if (kind == CALL_REAP) {
		set_ended_child(
			wait, call->object ?
				      objects_get(&waits->objects, call->object, call->end)->last :
				      child_end);
	} else if (kind == CALL_READ && !call->amount && wait->wait.waker == NO_TRACK) {
		// The writer's exit closed it.
		const struct object *object = objects_get(&waits->objects, call->object, call->end);
		if (object->last.time && object->last.track != wait->track)
			wait->wait.waker = object->last.track;
	}
}

void thread_end_waiting(struct waits *waits, struct traced_thread *thread, bool has_returned)
{
	if (thread->awaited)
		object_unblock(objects_get(&waits->objects, thread->awaited, thread->since),
			       thread->call.head.time);
	thread->awaited = 0;
	if (thread->pending.ns && has_returned)
		complete_pending(waits, thread, &thread->pending);
	emit_pending(waits, thread);
	thread->is_signalled = false;
}
