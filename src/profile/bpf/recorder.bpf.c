/*
 * The kernel engine of `lever profile`. It only looks: at each tick of a core's clock, at each
 * switch and wake-up, and at the system calls by which threads meet.
 */
#include "profile/bpf/interrupts.h"
#include "profile/bpf/recorder/lives.h"

// The kernel lends its tracing helpers only to programs whose licence agrees with its own.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

SEC("tp_btf/sys_enter")
int BPF_PROG(on_call, struct pt_regs *registers, long number)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *me = state_of(task);
	if (!me)
		return 0;
	STORE(&me->in_hook, true);
	catch_up(ctx, me, task);
	me->wake = (struct wake){ 0 };
	uint64_t arguments[] = ARGUMENTS(registers);
	me->maps_code = maps_code(number, arguments);
	begin_call(me, task, class_of(registers, number), arguments);
	struct system_call *call = &me->record.call;
	call->since = call->class >= CLASS_PLACE ? get_time() : 0;
	// Reads and writes of files meet nobody, and there may be very many.
	if (call->since && (call->object.type != ON_FILE || call->class == CLASS_DESCRIPTOR))
		take_stack(ctx, me, LEVEL_ENTER, call->since);
	STORE(&me->in_hook, false);
	return 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_return, struct pt_regs *registers, long result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *me = state_of(task);
	if (!me || !me->in_call)
		return 0;
	STORE(&me->in_hook, true);
	catch_up(ctx, me, task);
	if (me->maps_code) {
		struct task_state *leader = any_state_of(task->group_leader);
		(leader ? leader : me)->space.key = 0;
	}
	struct call_report *record = &me->record;
	uint8_t class = record->call.class;
	// The thread was already waiting when it was first followed.
	if (record->wait.until && !me->call_stack)
		record->head.stack = take_stack(ctx, me, LEVEL_RETURN, get_time());
	if (class >= CLASS_FUTEX && record->call.since) {
		end_call(me, result);
		record->head.time = get_time();
		record->head.stack = me->call_stack;
		record->head.flags |= REPORT_RETURNED;
		write_record(ctx, me);
	}
	if (class == CLASS_SPLICE || class == CLASS_SENDFILE) {
		turn_to_other_end(me);
		record->head.flags |= REPORT_RETURNED;
		write_record(ctx, me);
	}
	flush_wait(ctx, me);
	STORE(&me->in_call, false);
	STORE(&me->in_hook, false);
	return 0;
}

SEC("perf_event")
int on_tick(void *event)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *me = state_of(task);
	struct scratch *scratch = get_scratch(LEVEL_INTERRUPTS_OFF);
	if (!me || !scratch)
		return 0;
	int64_t now = get_time();
	if (!is_waiting(me) && me->seen_cpu_ns != (int64_t)task->se.sum_exec_runtime)
		note_cpu(me, task, now);
	uint64_t stack = take_stack(event, me, LEVEL_INTERRUPTS_OFF, now);

	struct sample_report *sample = &scratch->sample;
	long size = bpf_get_stack(event, sample->kernel_frames, sizeof(sample->kernel_frames), 0);
	sample->head = head_of(me, REPORT_SAMPLE, now);
	sample->head.stack = stack;
	sample->head.cpu = bpf_get_smp_processor_id();
	sample->kernel_depth = size > 0 ? (uint64_t)size / 8 : 0;
	OUTPUT(event, sample,
	       offsetof(struct sample_report, kernel_frames) + sample->kernel_depth * 8);
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempted, struct task_struct *previous, struct task_struct *next,
	     uint32_t state)
{
	forget_interrupts();
	struct task_state *leaving = state_of(previous), *me = state_of(next);
	if (!leaving && !me)
		return 0;
	int64_t now = get_time();
	if (leaving && is_over(previous))
		end_thread(ctx, leaving, previous, false, now);
	else if (leaving)
		switch_out(ctx, leaving, previous, preempted ? 0 : state, now);
	if (me)
		switch_in(ctx, me, next, now);
	return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *task)
{
	struct task_state *woken = state_of(task);
	if (!woken)
		return 0;
	struct task_struct *current = bpf_get_current_task_btf();
	struct task_state *waker = is_in_interrupt() || current == task ? 0 : any_state_of(current);
	int64_t now = get_time();
	if (waker && waker->on && is_over(current))
		end_thread(ctx, waker, current, false, now);
	// Any call may wake a thread, and not only those whose stacks are taken as they begin.
	bool in_call = waker && waker->in_call;
	woken->wake = (struct wake){
		.time = now,
		.stack = in_call ? take_stack(ctx, waker, LEVEL_INTERRUPTS_OFF, now) : 0,
		.tid = waker ? waker->record.head.tid : 0,
		.has_ended = waker && !waker->on,
	};
	return 0;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct *parent, struct task_struct *child)
{
	struct task_state *creator = state_of(parent);
	int64_t now = get_time();
	struct task_state *me = creator ? add_task(child, now) : 0;
	if (!creator || !me)
		return 0;
	// A new process has its parent's code, until it maps some of its own.
	struct task_state *leader = any_state_of(parent->group_leader);
	me->space = leader ? leader->space : creator->space;
	begin_wait(me, child, 0, now);
	write_start(ctx, me, child, creator, now);
	me->on = true;
	return 0;
}

/** The command is followed from its first exec, as until then it runs lever's own code. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *task)
{
	struct scope_shm *scope = get_scope();
	struct task_state *me = state_of(task);
	int64_t now = get_time();
	if (me) {
		struct life_report life;
		__builtin_memset(&life, 0, sizeof(life));
		catch_up(ctx, me, task);
		flush_wait(ctx, me);
		life.creator = me->record.head.tid;
		// Whichever thread it was, it is now the first.
		me->record.head.tid = me->record.head.pid;
		life.head = head_of(me, REPORT_EXEC, now);
		write_life(ctx, me, task, &life);
		me->space.key = 0;
		me->in_call = false;
	} else if (scope && scope->adopting && (uint32_t)task->real_parent->tgid == scope->tool) {
		scope->adopting = 0;
		me = add_task(task, now);
		if (!me)
			return 0;
		write_start(ctx, me, task, 0, now);
		me->on = true;
	}
	return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct *task)
{
	struct task_state *me = state_of(task);
	if (me && is_over(task))
		end_thread(ctx, me, task, false, get_time());
	return 0;
}

/** Run by the tool on every task, as the recording begins and ends. */
SEC("iter/task")
int survey(struct bpf_iter__task *visit)
{
	struct recorder_shm *shm = get_shm();
	struct task_struct *task = visit->task;
	if (shm && task && !shm->ended_at)
		join(visit, task);
	else if (shm && task)
		leave(visit, task, shm->ended_at);
	return 0;
}

/** Run by the tool, for the name of the kernel's function at an address. */
SEC("raw_tp")
int name_symbol(uint64_t *arguments)
{
	static const char format[] = "%ps";
	struct recorder_shm *shm = get_shm();
	__u64 address = arguments[0];
	if (shm)
		bpf_snprintf(shm->symbol, sizeof(shm->symbol), format, &address, sizeof(address));
	return 0;
}
