/* The start and the end of each task, or of the time for which it is followed. */
#ifndef LEVER_PROFILE_BPF_RECORDER_LIVES_H
#define LEVER_PROFILE_BPF_RECORDER_LIVES_H

#include "profile/bpf/recorder/calls.h"
#include "profile/bpf/recorder/waits.h"

/** The state of a task that is not followed yet. The caller turns it on. */
INLINE struct task_state *add_task(struct task_struct *task, int64_t now)
{
	struct recorder_shm *shm = get_shm();
	struct task_state *me =
		bpf_task_storage_get(&task_states, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
	if (!me && shm)
		FETCH_ADD(&shm->unfollowed, 1);
	if (!me)
		return 0;
	me->record.head = (struct report_head){ .type = REPORT_CALL,
						.pid = visible_pid(task->group_leader),
						.tid = visible_pid(task) };
	note_cpu(me, task, now);
	me->earlier_cpu_ns = me->seen_cpu_ns;
	return me;
}

/** Write `life`, with the name of the task and the CPU time that it has used since the last one. */
INLINE void write_life(void *context, struct task_state *me, struct task_struct *task,
		       struct life_report *life)
{
	int64_t running_ns = is_waiting(me) ? 0 : life->head.time - me->seen_at;
	int64_t cpu_ns = GREATER((int64_t)task->se.sum_exec_runtime, me->seen_cpu_ns + running_ns);
	life->cpu_ns = cpu_ns - me->earlier_cpu_ns;
	if (life->head.type != REPORT_START)
		me->earlier_cpu_ns = cpu_ns;
	bpf_probe_read_kernel_str(life->name, sizeof(life->name), task->comm);
	OUTPUT(context, life, sizeof(*life));
}

INLINE void write_start(void *context, struct task_state *me, struct task_struct *task,
			struct task_state *creator, int64_t now)
{
	struct life_report life;
	__builtin_memset(&life, 0, sizeof(life));
	life.head = head_of(me, REPORT_START, now);
	life.head.stack = creator && creator->in_call ? creator->call_stack : 0;
	life.creator = creator ? creator->record.head.tid : 0;
	write_life(context, me, task, &life);
}

INLINE void end_thread(void *context, struct task_state *me, struct task_struct *task,
		       bool unfinished, int64_t now)
{
	struct life_report life;
	__builtin_memset(&life, 0, sizeof(life));
	life.head = head_of(me, REPORT_END, now);
	life.head.flags = unfinished || task->flags & PF_SIGNALED ? REPORT_UNFINISHED : 0;
	me->on = false;
	catch_up(context, me, task);
	flush_wait(context, me);
	write_life(context, me, task, &life);
}

/**
 * A thread has to end before whoever waits for it goes on. A process's last thread first frees its
 * memory and closes its files, which its parent waits for too.
 */
INLINE bool is_over(struct task_struct *task)
{
	return task->flags & PF_EXITING && (task->exit_state || task->signal->live.counter);
}

INLINE bool has_core(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/** Follow a task that is already running or waiting. A second visit mends a race. */
INLINE void join(void *context, struct task_struct *task)
{
	struct task_state *me = any_state_of(task);
	int64_t now = get_time();
	bool is_new = !me;
	if (task->flags & PF_EXITING || (is_new && !is_chosen(address_of(task))))
		return;
	me = me ? me : add_task(task, now);
	if (!me)
		return;
	if (is_new)
		write_start(context, me, task, 0, now);
	if (!has_core(task) && !me->record.wait.since) {
		struct pt_regs *registers = (struct pt_regs *)bpf_task_pt_regs(task);
		uint64_t arguments[] = ARGUMENTS(registers);
		if (is_new && REGISTER_CALL(registers) >= 0) {
			begin_call(me, task, class_of(registers, REGISTER_CALL(registers)),
				   arguments);
			me->record.call.since = now;
		}
		begin_wait(me, task, task->__state, now);
	}
	me->on |= is_new;
}

/** End a task's record where the recording ended. */
INLINE void leave(void *context, struct task_struct *task, int64_t now)
{
	struct task_state *me = any_state_of(task);
	struct scratch *scratch = get_scratch(LEVEL_ENTER);
	if (!me || !me->on || !scratch)
		return;
	struct call_report *record = &me->record;
	if (is_waiting(me)) {
		if (!record->head.stack && !has_core(task)) {
			scratch->head = head_of(me, REPORT_COPY, now);
			scratch->head.flags = REPORT_UNREAD;
			unwind_begin(&scratch->first, (struct pt_regs *)bpf_task_pt_regs(task),
				     !me->in_call);
			begin_copy(scratch, (struct space_claim){ 0 });
			OUTPUT(context, &scratch->copy, offsetof(struct copy_report, bytes));
			record->head.stack = scratch->head.stack;
		}
		now = GREATER(now, record->wait.since);
		end_wait(me, now);
		record->head.flags |= REPORT_UNFINISHED;
		me->seen_at = now;
	}
	end_thread(context, me, task, true, now);
}

#endif
