/* Fills in and writes each stretch for which a task is off its core. */
#ifndef LEVER_PROFILE_BPF_RECORDER_WAITS_H
#define LEVER_PROFILE_BPF_RECORDER_WAITS_H

#include "profile/bpf/recorder/objects.h"
#include "profile/bpf/recorder/stacks.h"

INLINE void note_cpu(struct task_state *me, struct task_struct *task, int64_t now)
{
	me->seen_cpu_ns = (int64_t)task->se.sum_exec_runtime;
	me->seen_at = now;
}

/** In its whole life; or 0 where the kernel does not count that. */
INLINE int64_t time_in_line(struct task_struct *task)
{
	return bpf_core_field_exists(task->sched_info.run_delay) ?
		       (int64_t)task->sched_info.run_delay :
		       0;
}

INLINE bool is_waiting(const struct task_state *me)
{
	return me->record.wait.since && !me->record.wait.until;
}

/** Write the task's call_report, as far as it is in use, and forget its wait. */
INLINE void write_record(void *context, struct task_state *me)
{
	struct call_report *record = &me->record;
	uint64_t size = offsetof(struct call_report, wait);
	if (record->head.flags & REPORT_WAITED)
		size = record->wait.kernel_depth || record->file_name[0] ?
			       offsetof(struct call_report, kernel_frames) +
				       record->wait.kernel_depth * 8ull :
			       offsetof(struct call_report, file_name);
	OUTPUT(context, record, size);
	record->head.flags = 0;
	record->wait.since = record->wait.until = 0;
}

/** A wait within a system call is held back, so that it can share the call's record. */
INLINE void flush_wait(void *context, struct task_state *me)
{
	if (me->record.wait.until)
		write_record(context, me);
}

/** `state` is the task's, or 0 if it could go on. */
INLINE void begin_wait(struct task_state *me, struct task_struct *task, uint32_t state, int64_t now)
{
	struct call_report *record = &me->record;
	record->head.flags = REPORT_WAITED | (state ? REPORT_BLOCKED : 0) |
			     (state & TASK_UNINTERRUPTIBLE ? REPORT_UNINTERRUPTIBLE : 0);
	record->wait.since = now;
	me->in_line_ns = time_in_line(task);
	record->wait.until = record->wait.kernel_depth = 0;
	record->file_name[0] = '\0';
	if (!me->in_call) {
		record->call = (struct system_call){ 0 };
		record->head.flags |=
			state & (TASK_INTERRUPTIBLE | TASK_UNINTERRUPTIBLE) ? REPORT_FAULTED : 0;
	} else if (state && record->call.object.type == ON_FILE) {
		read_file_name(me->file, record->file_name, sizeof(record->file_name));
	}
}

/** The latest wake-up counts. It may have come just before the switch that it undoes. */
INLINE void end_wait(struct task_state *me, int64_t now)
{
	struct off_cpu *wait = &me->record.wait;
	wait->until = now;
	wait->woken_at = me->wake.time;
	wait->waker = me->wake.tid;
	wait->waker_stack = me->wake.stack;
	me->record.head.flags |= me->wake.has_ended ? REPORT_WAKER_ENDED : 0;
	me->wake = (struct wake){ 0 };
}

INLINE void resume(struct task_state *me, struct task_struct *task, int64_t now)
{
	me->seen_at = now;
	end_wait(me, now);
	if (task->pending.signal.sig[0] & 1ul << (SIGKILL - 1))
		me->record.head.flags |= REPORT_UNFINISHED;
}

/**
 * For a task that is running. Now and then the hook does not run for the switch that gives a task
 * its core, so the wait's end is worked out from the scheduler's own count.
 */
INLINE void catch_up(void *context, struct task_state *me, struct task_struct *task)
{
	if (!is_waiting(me))
		return;
	int64_t now = get_time(), since = me->record.wait.since;
	bool blocked = me->record.head.flags & REPORT_BLOCKED;
	int64_t until = (blocked ? GREATER(me->wake.time, since) : since) + time_in_line(task) -
			me->in_line_ns;
	resume(me, task, until > since && (me->wake.time || !blocked) ? LESSER(until, now) : now);
	note_cpu(me, task,
		 me->seen_cpu_ns == (int64_t)task->se.sum_exec_runtime ? me->seen_at : now);
	if (!me->in_call)
		write_record(context, me);
}

INLINE void switch_out(void *context, struct task_state *me, struct task_struct *task,
		       uint32_t state, int64_t now)
{
	if (me->in_hook) {
		me->preempted_at = now;
		return;
	}
	catch_up(context, me, task);
	struct call_report *record = &me->record;
	uint64_t stack = take_stack(context, me, LEVEL_INTERRUPTS_OFF, now);
	if (record->wait.until) {
		record->head.stack = record->head.stack ? record->head.stack : stack;
		write_record(context, me);
	}
	begin_wait(me, task, state, now);
	record->head.stack = stack;
	note_cpu(me, task, now);
	// The kernel's stack is slow to walk, and tells nothing new of an ordinary call's wait.
	if (state && (state & TASK_UNINTERRUPTIBLE || record->call.class < CLASS_PLACE)) {
		long size = bpf_get_stack(context, record->kernel_frames,
					  sizeof(record->kernel_frames), 0);
		record->wait.kernel_depth = size > 0 ? (uint32_t)size / 8 : 0;
	}
}

/** Newer kernels may preempt a system call's hook, which is then using the task's own record. */
INLINE void write_preemption(void *context, struct task_state *me, int64_t now)
{
	struct scratch *scratch = get_scratch(LEVEL_INTERRUPTS_OFF);
	if (!scratch)
		return;
	struct call_report *record = &scratch->call;
	record->head = head_of(me, REPORT_CALL, now);
	record->head.flags = REPORT_WAITED;
	record->call = (struct system_call){ 0 };
	record->wait = (struct off_cpu){ .since = me->preempted_at, .until = now };
	OUTPUT(context, record, offsetof(struct call_report, file_name));
	me->seen_at += now - me->preempted_at;
	me->preempted_at = 0;
}

INLINE void switch_in(void *context, struct task_state *me, struct task_struct *task, int64_t now)
{
	if (me->preempted_at) {
		write_preemption(context, me, now);
	} else if (is_waiting(me)) {
		resume(me, task, now);
		note_cpu(me, task, now);
		if (!me->in_call)
			write_record(context, me);
	}
}

#endif
