/* Turns the calls that a thread logs into meetings, and notes whom each may have woken. */
#include "profile/waits/state.h"

#include <errno.h>
#include <signal.h>

#define EVERYONE UINT32_MAX

const struct call_traits call_traits[CALL_KINDS] = {
	[CALL_LOCK] = { SYNC_LOCK, WAIT_LOCK, "lock", true },
	[CALL_READ_LOCK] = { SYNC_READ_LOCK, WAIT_LOCK, "lock", true },
	[CALL_UNLOCK] = { SYNC_UNLOCK, WAIT_OTHER, "lock", false },
	[CALL_CONDITION] = { SYNC_CONDITION_WAIT, WAIT_CONDITION, "condition", true },
	[CALL_SIGNAL] = { SYNC_SIGNAL, WAIT_CONDITION, "condition", false },
	[CALL_BROADCAST] = { SYNC_BROADCAST, WAIT_CONDITION, "condition", false },
	[CALL_POST] = { SYNC_POST, WAIT_OTHER, "semaphore", false },
	[CALL_TAKE] = { SYNC_TAKE, WAIT_SEMAPHORE, "semaphore", true },
	[CALL_BARRIER] = { SYNC_BARRIER, WAIT_BARRIER, "barrier", true },
	[CALL_JOIN] = { SYNC_JOIN, WAIT_JOIN, NULL, true },
	[CALL_REAP] = { SYNC_REAP, WAIT_CHILD, NULL, true },
	[CALL_FUTEX_WAIT] = { SYNC_FUTEX_WAIT, WAIT_FUTEX, "futex", true },
	[CALL_FUTEX_WAKE] = { SYNC_FUTEX_WAKE, WAIT_OTHER, "futex", false },
	[CALL_WRITE] = { SYNC_WRITE, WAIT_PIPE, "pipe", false },
	[CALL_READ] = { SYNC_READ, WAIT_PIPE, "pipe", true },
	[CALL_CLOSE] = { SYNC_CLOSE, WAIT_PIPE, "pipe", false },
	[CALL_POLL] = { SYNC_POLL, WAIT_POLL, "pipe", true },
	[CALL_SLEEP] = { SYNC_SLEEP, WAIT_SLEEP, NULL, true },
	[CALL_TEAM_START] = { SYNC_TEAM_START, WAIT_OPENMP, NULL, false },
	[CALL_TEAM_ENTER] = { SYNC_TEAM_ENTER, WAIT_OPENMP, NULL, false },
	[CALL_TEAM_LEAVE] = { SYNC_TEAM_LEAVE, WAIT_OPENMP, NULL, false },
	[CALL_TEAM_END] = { SYNC_TEAM_END, WAIT_OPENMP, NULL, false },
	[CALL_TEAM_BARRIER] = { SYNC_BARRIER, WAIT_OPENMP, NULL, false },
	[CALL_TEAM_IDLE] = { SYNC_OTHER, WAIT_OPENMP, NULL, false },
	[CALL_CHUNK] = { SYNC_CHUNK, WAIT_OPENMP, NULL, false },
	[CALL_PROGRESS] = { SYNC_PROGRESS, WAIT_OTHER, NULL, false },
	[CALL_FILE] = { SYNC_OTHER, WAIT_FILE, NULL, false },
	[CALL_AWAIT_SIGNAL] = { SYNC_OTHER, WAIT_OTHER, NULL, true },
	[CALL_SEND_SIGNAL] = { SYNC_OTHER, WAIT_OTHER, NULL, false },
};

static void set_call(struct traced_thread *thread, const struct log_call *logged)
{
	const struct traced_process *process = thread->process;
	struct log_call *call = &thread->call;
	*call = *logged;
	call->held = object_in(process, logged->held);
	switch (call_kind_of(call)) {
	case CALL_PROGRESS:
		break;
	case CALL_REAP:
		call->object = logged->other ? process_end_object((uint32_t)logged->other) : 0;
		break;
	case CALL_CONDITION:
		call->other = object_in(process, logged->other);
		__attribute__((fallthrough));
	default:
		call->object = object_in(process, logged->object);
	}
	if (thread->call_stack.id != call->head.stack)
		thread->call_stack = stream_stack(thread->stream, call->head.stack);
}

static struct release release_by(const struct traced_thread *thread)
{
	const struct log_call *call = &thread->call;
	return (struct release){ call->head.time, call->end ? call->end : INT64_MAX, thread->track,
				 thread->call_stack.stack };
}

static void arrive(struct object *barrier, struct release release, int64_t count)
{
	bool is_last = count > 0 && ++barrier->arrivals >= count;
	barrier->arrivals = is_last ? 0 : barrier->arrivals;
	object_release(barrier, release, is_last ? EVERYONE : 0);
}

/** Note what the start of the thread's call does for those that wait. */
static void release(struct waits *waits, const struct traced_thread *thread)
{
	const struct log_call *call = &thread->call;
	enum call_kind kind = call_kind_of(call);
	uint64_t id = kind == CALL_CONDITION ? call->other : call->object;
	struct release by = release_by(thread);
	uint32_t woke = by.end - by.time >= BRIEF_NS;
#define OBJECT objects_get(&waits->objects, id, by.time)
	switch (id ? kind : CALL_KINDS) {
	case CALL_UNLOCK:
		object_unlock(OBJECT, by, woke, GREATER((int64_t)call->other, 0));
		break;
	case CALL_CONDITION:
		by.end = by.time;
		object_unlock(OBJECT, by, 1, call->amount > 0 ? call->amount : by.time);
		break;
	case CALL_SIGNAL:
	case CALL_POST:
		object_release(OBJECT, by, woke);
		break;
	case CALL_FUTEX_WAKE:
		object_release(OBJECT, by, (uint32_t)(call->end ? call->amount : call->limit));
		break;
	case CALL_WRITE:
	case CALL_CLOSE: {
		struct object *channel = OBJECT;
		channel->first_unread = channel->first_unread.time ? channel->first_unread : by;
		object_release(channel, by, kind == CALL_CLOSE ? EVERYONE : 1);
		break;
	}
	case CALL_READ:
		OBJECT->last_read = by;
		break;
	case CALL_BARRIER:
		arrive(OBJECT, by, call->limit);
		break;
	case CALL_BROADCAST:
	case CALL_SEND_SIGNAL:
	case CALL_TEAM_START:
		object_release(OBJECT, by, EVERYONE);
		break;
	case CALL_TEAM_LEAVE:
	case CALL_TEAM_BARRIER:
		object_release(OBJECT, by, 0);
		break;
	default:
		break;
	}
#undef OBJECT
}

void call_abandon(struct waits *waits, struct traced_thread *thread)
{
	if (thread->call.head.time)
		thread_end_waiting(waits, thread, false);
	thread->call.head.time = 0;
}

void call_begin(struct waits *waits, struct traced_thread *thread, const struct log_call *call)
{
	call_abandon(waits, thread);
	set_call(thread, call);
	// Its beginning is seen twice if a signal handler, or a new block of the log, came between.
	if (thread->released_at != call->head.time)
		release(waits, thread);
	thread->released_at = call->head.time;
	thread->spawned = NO_TRACK;
	if (!waits->options.sees_switches || waits->options.is_beside_kernel ||
	    thread->state == THREAD_BLOCKED)
		thread_await(waits, thread);
}

/** The track of a thread or a process that has ended, and has now been collected. */
static uint32_t collect(struct waits *waits, const struct traced_thread *thread)
{
	const struct log_call *call = &thread->call;
	struct release end = thread->process->child_end;
	if (call->object) {
		struct object *object = objects_get(&waits->objects, call->object, call->end);
		end = object->last;
		object->is_kept = false;
		object->last.time = 0;
	}
	return end.time ? end.track : NO_TRACK;
}

static void describe_transfer(struct waits *waits, const struct traced_thread *thread,
			      struct sync *sync)
{
	const struct log_call *call = &thread->call;
	struct object *channel = objects_get(&waits->objects, call->object, call->end);
	struct release *own = sync->op == SYNC_READ ? &channel->last_read : &channel->last;
	if (own->track == thread->track)
		own->end = call->end;
	if (sync->op != SYNC_READ)
		return;
	channel->first_unread.time = 0;
	if (!call->amount && !sync->failed && channel->last.time)
		sync->peer = channel->last.track;
}

static struct activity meeting_of(struct waits *waits, const struct traced_thread *thread)
{
	const struct log_call *call = &thread->call;
	enum call_kind kind = call_kind_of(call);
	const char *noun = call->head.flags & CALL_ON_SOCKET ? "socket" :
			   call->head.flags & CALL_ON_TIMER  ? "timer" :
							       call_traits[kind].noun;
	bool counts = kind != CALL_LOCK && kind != CALL_READ_LOCK && kind != CALL_CONDITION;
	struct activity event = {
		.kind = ACTIVITY_SYNC,
		.time = call->end,
		.ns = call->end - call->head.time,
		.track = thread->track,
		.stack = thread->call_stack.stack,
		.sync = { .object = call->object,
			  .other = kind == CALL_CONDITION ? call->other : 0,
			  .amount = counts ? GREATER(call->amount, 0) : 0,
			  .limit = GREATER(call->limit, 0),
			  .op = call_traits[kind].op,
			  .peer = NO_TRACK,
			  .failed = (call->head.flags & CALL_FAILED) != 0 },
	};
	if (call_traits[kind].wait == WAIT_OPENMP)
		event.sync.object = object_in(thread->process, call->other);
	if (kind == CALL_PROGRESS)
		event.sync.name = point_name(waits, call->object);
	else if (noun)
		event.sync.name =
			object_name(waits, thread->process, call->object, noun, thread->call_stack);
	if ((kind == CALL_JOIN || kind == CALL_REAP) && !event.sync.failed)
		event.sync.peer = collect(waits, thread);
	if (kind == CALL_READ || kind == CALL_WRITE || kind == CALL_CLOSE)
		describe_transfer(waits, thread, &event.sync);
	return event;
}

/** Where no switches are seen, this is how the end of a child that was killed is learnt. */
static void notice_reaped(struct waits *waits, const struct traced_thread *thread)
{
	struct traced_process *child = process_find(waits, (uint32_t)thread->call.other);
	if (child && child != thread->process && kill((pid_t)child->pid, 0) != 0 && errno == ESRCH)
		process_end(waits, child, child->exit_time ? child->exit_time : thread->call.end);
}

/** A release that was seen while it was under way now has an end. */
static void close_release(struct waits *waits, const struct traced_thread *thread)
{
	const struct log_call *call = &thread->call;
	struct object *object = objects_get(&waits->objects, call->object, call->end);
	if (object->last.track == thread->track && object->last.time == call->head.time)
		object->last.end = call->end;
}

void call_end(struct waits *waits, struct traced_thread *thread, const struct log_call *call)
{
	bool was_open = !thread->call.end;
	set_call(thread, call);
	if (was_open && thread->call.object)
		close_release(waits, thread);
	struct log_clock *reading = &thread->stream->reading;
	if (!waits->options.sees_switches) {
		if (call_kind_of(call) == CALL_REAP)
			notice_reaped(waits, thread);
		cpu_clock_end_call(waits, thread, reading->at ? reading : NULL);
	}
	reading->at = 0;
	// It is running, whatever switch may have been lost, or be a moment later by perf's clock.
	thread_enter_cpu(waits, thread, call->end);
	thread_end_waiting(waits, thread, true);
	if (call_traits[call_kind_of(call)].op != SYNC_OTHER &&
	    !(call->head.flags & CALL_WAIT_ONLY)) {
		struct activity meeting = meeting_of(waits, thread);
		waits_emit(waits, &meeting);
	}
	thread->call.head.time = 0;
}

static void take_sum(struct waits *waits, struct traced_thread *thread, const struct log_sum *sum)
{
	if (sum->kind >= CALL_KINDS || sum->first <= 0 || sum->last < sum->first || sum->count < 0)
		return;
	const struct call_traits *traits = &call_traits[sum->kind];
	const struct traced_process *process = thread->process;
	struct known_stack stack = stream_stack(thread->stream, sum->stack);
	bool is_progress = sum->kind == CALL_PROGRESS;
	uint64_t object = is_progress ? sum->object : object_in(process, sum->object);
	uint32_t name = is_progress   ? point_name(waits, object) :
			!traits->noun ? 0 :
			sum->is_mixed ? objects_name(waits, process, object, traits->noun, stack) :
					object_name(waits, process, object, traits->noun, stack);
	object = sum->is_mixed ? hash_mix(process->salt, name) | OBJECT_SHARED : object;
	struct activity event = { .time = sum->last, .track = thread->track, .stack = stack.stack };
	if (traits->wait == WAIT_LOCK) {
		event.kind = ACTIVITY_LOCK_SUM;
		event.ns = sum->last - sum->first;
		event.lock = (struct lock_sum){ object,
						sum->count,
						GREATER(sum->amount, 0),
						GREATER(sum->wait_ns, 0),
						GREATER(sum->held_ns, 0),
						name };
	} else if (traits->op != SYNC_OTHER && sum->count) {
		event.kind = ACTIVITY_SYNC;
		event.sync = (struct sync){ .object = object,
					    .amount = GREATER(sum->amount, 0),
					    .limit = sum->limit,
					    .op = traits->op,
					    .peer = NO_TRACK,
					    .name = name,
					    .merged = (uint32_t)LESSER(sum->count, UINT32_MAX) };
	} else {
		return;
	}
	waits_emit(waits, &event);
}

void sums_settle(struct waits *waits, struct stream *stream)
{
	for (size_t i = 0; i < stream->sum_blocks.count; i++) {
		const struct log_block *block =
			streams_block(&waits->streams, stream->sum_blocks.items[i]);
		uint32_t used = LOAD(&block->used);
		for (size_t at = 0; at + sizeof(struct log_sum) <= LESSER(used, LOG_BLOCK_ROOM);
		     at += sizeof(struct log_sum)) {
			struct log_sum sum;
			memcpy(&sum, block->data + at, sizeof(sum));
			take_sum(waits, stream->thread, &sum);
		}
		streams_free_block(&waits->streams, stream->sum_blocks.items[i]);
	}
	stream->sum_blocks.count = 0;
}
