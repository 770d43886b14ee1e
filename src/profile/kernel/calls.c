/* What a system call means: the kind of its waits, and its sync event. */
#include "profile/kernel/events.h"

#include "util/number.h"

#include <errno.h>
#include <linux/futex.h>

// A condition of glibc's has two futexes side by side, and its waiters take turns at them.
#define CONDITION_ALIGNMENT 8

/** A call_report, with what has been looked up for it. */
struct seen_call {
	const struct system_call *call;
	uint32_t flags; // enum report_flag
	struct kernel_stack stack;
	struct named_object object;
	uint32_t waker; // A track.
	bool is_wrapped; // It is part of a call that the agent records.
};

static enum sync_op futex_op(const struct system_call *call)
{
	switch (call->operation & FUTEX_CMD_MASK) {
	case FUTEX_WAKE:
	case FUTEX_WAKE_BITSET:
	case FUTEX_WAKE_OP:
	case FUTEX_REQUEUE:
	case FUTEX_CMP_REQUEUE:
	case FUTEX_CMP_REQUEUE_PI:
	case FUTEX_UNLOCK_PI:
		return SYNC_FUTEX_WAKE;
	default:
		return SYNC_FUTEX_WAIT;
	}
}

/** The kernel itself wakes a futex when a thread ends. */
static bool is_join(const struct seen_call *seen)
{
	return seen->call->class == CLASS_FUTEX && seen->flags & REPORT_WAKER_ENDED &&
	       !(seen->flags & REPORT_UNFINISHED) &&
	       (seen->stack.futex_kind == WAIT_FUTEX || seen->stack.futex_kind == WAIT_JOIN);
}

static uint64_t futex_address(const struct system_call *call)
{
	return call->object.type == ON_ADDRESS ? call->object.key : call->object.peer;
}

static enum wait_kind descriptor_kind(const struct system_call *call)
{
	static const uint8_t kinds[] = {
		[ON_FILE] = WAIT_FILE,	     [ON_PIPE] = WAIT_PIPE,    [ON_SOCKET] = WAIT_SOCKET,
		[ON_LISTENER] = WAIT_SOCKET, [ON_EVENTFD] = WAIT_PIPE, [ON_TIMERFD] = WAIT_SLEEP
	};
	return kinds[call->object.type];
}

static enum wait_kind blocked_kind(const struct seen_call *seen)
{
	enum call_class class = seen->call->class;
	if (class >= CLASS_READ)
		return descriptor_kind(seen->call);
	if (class >= CLASS_POLL)
		return WAIT_POLL;
	switch (class) {
	case CLASS_FUTEX:
	case CLASS_FUTEX_MANY:
		return is_join(seen) ? WAIT_JOIN : seen->stack.futex_kind;
	case CLASS_PATH:
		return WAIT_FILE;
	case CLASS_SEMAPHORES:
		return WAIT_SEMAPHORE;
	case CLASS_SLEEP:
		return WAIT_SLEEP;
	case CLASS_SIGNAL_WAIT:
		return seen->flags & REPORT_WAKER_ENDED ? WAIT_CHILD : WAIT_OTHER;
	case CLASS_VFORK:
	case CLASS_CLONE:
	case CLASS_CLONE3:
	case CLASS_WAIT4:
	case CLASS_WAITID:
		return WAIT_CHILD;
	default:
		return seen->flags & REPORT_FAULTED ? WAIT_PAGE_FAULT : WAIT_OTHER;
	}
}

/**
 * A wait that no signal can end is for one of the kernel's own locks, whatever the call, unless it
 * is for a disk or within a vfork.
 */
static bool is_within_kernel(const struct call_report *record, enum wait_kind kind)
{
	return record->head.flags & REPORT_UNINTERRUPTIBLE && kind != WAIT_FILE &&
	       kind != WAIT_PAGE_FAULT &&
	       !(record->call.class < CLASS_FUTEX && record->call.operation);
}

static void add_wait(struct kernel_events *events, struct kernel_thread *thread,
		     const struct call_report *record, const struct seen_call *seen)
{
	const struct off_cpu *off = &record->wait;
	struct activity event = {
		.kind = ACTIVITY_WAIT,
		.time = off->until,
		.ns = off->until - off->since,
		.track = thread->track,
		.stack = seen->stack.stack,
		.wait = { .kind = WAIT_CORE,
			  .in_line_ns = off->until - off->since,
			  .waker = NO_TRACK,
			  .unfinished = (seen->flags & REPORT_UNFINISHED) != 0 },
	};
	struct wait *wait = &event.wait;
	if (seen->flags & REPORT_BLOCKED) {
		bool in_fault = false;
		event.stack =
			kernel_stacks_extend(&events->stacks, event.stack, record->kernel_frames,
					     off->kernel_depth, &in_fault);
		wait->kind = in_fault ? WAIT_PAGE_FAULT : blocked_kind(seen);
		wait->in_line_ns =
			off->woken_at ?
				GREATER(off->until - GREATER(off->woken_at, off->since), 0) :
				0;
		if (is_within_kernel(record, wait->kind)) {
			wait->kind = WAIT_OTHER;
		} else if (!in_fault) {
			wait->object = seen->object.id;
			wait->name = seen->object.name;
		}
		if (!wait->unfinished) {
			wait->waker = seen->waker;
			wait->waker_stack =
				kernel_stacks_find(&events->stacks, off->waker_stack).stack;
		}
	}
	if (events->agent && seen->flags & REPORT_BLOCKED)
		waits_label(events->agent, (uint32_t)thread->tid,
			    wait->object && seen->is_wrapped ? futex_address(seen->call) : 0,
			    &event);
	thread->latest = GREATER(thread->latest, event.time);
	activity_writer_add(&events->log->writer, &event);
}

/** Of a call on a descriptor. */
static void describe_transfer(const struct system_call *call, uint32_t page_shift,
			      struct sync *sync)
{
	enum object_type type = call->object.type;
	if (type == ON_TIMERFD)
		sync->op = SYNC_SLEEP;
	else if (type == ON_FILE || type == ON_NOTHING || call->class == CLASS_DESCRIPTOR ||

		 (call->class == CLASS_CONNECT && type != ON_LISTENER))
		sync->op = SYNC_OTHER;
	else if (call->class == CLASS_CLOSE)
		sync->op = SYNC_CLOSE;
	else
		sync->op = call->class >= CLASS_WRITE ? SYNC_WRITE : SYNC_READ;

	if (type == ON_LISTENER && sync->op != SYNC_OTHER) {
		// A connection counts as one byte, from its maker to the listener.
		sync->failed = call->error && call->error != EINPROGRESS;
		sync->amount = !sync->failed;
		sync->limit = sync->op == SYNC_READ;
	} else if (type == ON_PIPE && sync->op == SYNC_WRITE) {
		sync->limit = call->limit << page_shift;
	} else if (type == ON_EVENTFD) {
		sync->limit = 0;
	}
}

static void add_sync(struct kernel_events *events, struct kernel_thread *thread, int64_t time,
		     const struct seen_call *seen)
{
	const struct system_call *call = seen->call;
	struct activity event = {
		.kind = ACTIVITY_SYNC,
		.time = time,
		.ns = time - call->since,
		.track = thread->track,
		.stack = seen->stack.stack,
		.sync = { .object = seen->object.id,
			  .name = seen->object.name,
			  .amount = call->amount,
			  .limit = call->limit,
			  .peer = NO_TRACK,
			  .failed = call->error != 0 },
	};
	struct sync *sync = &event.sync;
	if (call->class >= CLASS_READ) {
		describe_transfer(call, events->stacks.shm->page_shift, sync);
		if (sync->op == SYNC_READ && !sync->amount && !sync->failed) // It has been closed.
			sync->peer = seen->waker != NO_TRACK ?
					     seen->waker :
					     kernel_events_track(events, seen->object.last_writer);
	} else if (call->class >= CLASS_POLL) {
		sync->op = SYNC_POLL;
		sync->failed = !call->amount;
	} else if (call->class == CLASS_WAIT4 || call->class == CLASS_WAITID) {
		*sync = (struct sync){ .op = SYNC_REAP,
				       .amount = call->operation,
				       .failed = !call->amount,
				       .peer = kernel_events_track(events,
								   (uint32_t)call->amount) };
	} else if (is_join(seen)) {
		*sync = (struct sync){ .op = SYNC_JOIN,
				       .object = sync->object,
				       .peer = seen->waker };
	} else if (call->class == CLASS_FUTEX || call->class == CLASS_FUTEX_MANY) {
		sync->op = futex_op(call);
		sync->limit = sync->op == SYNC_FUTEX_WAKE ? call->limit : 0;
		sync->failed = call->error && call->error != EAGAIN; // It had no need to wait.
	} else {
		sync->op = call->class == CLASS_SLEEP ? SYNC_SLEEP : SYNC_OTHER;
	}
	thread->latest = GREATER(thread->latest, event.time);
	activity_writer_add(&events->log->writer, &event);
}

void kernel_events_add_call(struct kernel_events *events, struct kernel_thread *thread,
			    const struct call_report *record, size_t size)
{
	struct seen_call seen = { &record->call, record->head.flags,
				  kernel_stacks_find(&events->stacks, record->head.stack),
				  .waker = NO_TRACK };
	seen.is_wrapped = record->call.class == CLASS_FUTEX && seen.stack.is_wrapped &&
			  events->agent &&
			  waits_hears(events->agent, (uint32_t)thread->tid, record->call.since);
	struct kernel_object object = record->call.object;
	if (record->call.class == CLASS_FUTEX && object.type == ON_ADDRESS &&
	    seen.stack.futex_kind == WAIT_CONDITION)
		object.key -= object.key % CONDITION_ALIGNMENT;
	struct object_use use = { thread->user, seen.stack.own_place,
				  is_join(&seen) || seen.stack.futex_kind == WAIT_JOIN ?
					  NULL :
					  wait_kind_names[seen.stack.futex_kind],
				  size >= offsetof(struct call_report, kernel_frames) ?
					  record->file_name :
					  "" };
	struct named_object *named = kernel_objects_find(&events->objects, &object, &use);
	if (named && object.written)
		named->last_writer = (uint32_t)thread->tid;
	if (named)
		seen.object = *named;
	if (seen.flags & REPORT_WAITED) {
		seen.waker = kernel_events_track(events, record->wait.waker);
		add_wait(events, thread, record, &seen);
	}
	// A call never returns to a thread that has been killed.
	if (seen.flags & REPORT_RETURNED && !(seen.flags & REPORT_UNFINISHED) && !seen.is_wrapped)
		add_sync(events, thread, record->head.time, &seen);
}
