/*
 * The kernel engine of `lever profile`. It only looks: at each tick of a core's clock, at each
 * switch and wake-up, and at the system calls by which threads meet.
 */
#include "profile/bpf/interrupts.h"
#include "profile/bpf/recorder/calls.h"
#include "profile/bpf/recorder/stacks.h"

// The kernel lends its tracing helpers only to programs whose licence agrees with its own.
char LICENSE[] SEC("license") = "Dual MIT/GPL";

INLINE void note_cpu(struct task_state *me, struct task_struct *task, int64_t now)
{
	me->seen_cpu_ns = (int64_t)task->se.sum_exec_runtime;
	me->seen_at = now;
}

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
	int64_t running_ns =
		me->record.wait.since && !me->record.wait.until ? 0 : life->head.time - me->seen_at;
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

INLINE void end_thread(void *context, struct task_state *me, struct task_struct *task,
		       bool unfinished, int64_t now)
{
	struct life_report life;
	__builtin_memset(&life, 0, sizeof(life));
	life.head = head_of(me, REPORT_END, now);
	life.head.flags = unfinished || task->flags & PF_SIGNALED ? REPORT_UNFINISHED : 0;
	me->on = false;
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

/** Of the call that the task is in. */
INLINE enum call_class class_of(struct pt_regs *registers, long number)
{
	struct recorder_shm *shm = get_shm();
	return shm && (unsigned long)number < CALL_NUMBERS && !IS_32_BIT(registers) ?
		       shm->call_classes[WITHIN(number, CALL_NUMBERS)] :
		       CLASS_OTHER;
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_call, struct pt_regs *registers, long number)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *me = state_of(task);
	if (!me)
		return 0;
	uint64_t arguments[] = ARGUMENTS(registers);
	me->maps_code = maps_code(number, arguments);
	begin_call(me, task, class_of(registers, number), arguments);
	struct system_call *call = &me->record.call;
	if (call->class < CLASS_PLACE)
		return 0;
	call->since = get_time();
	// Reads and writes of files meet nobody, and there may be very many.
	if (call->object.type != ON_FILE || call->class == CLASS_DESCRIPTOR)
		take_stack(ctx, me, LEVEL_ENTER, call->since);
	return 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_return, struct pt_regs *registers, long result)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct task_state *me = state_of(task);
	if (!me || !me->in_call)
		return 0;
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
	me->in_call = false;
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
	if (me->seen_cpu_ns != (int64_t)task->se.sum_exec_runtime)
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

/** `state` is the task's, or 0 if it could go on. */
INLINE void begin_wait(struct task_state *me, uint32_t state, int64_t now)
{
	struct call_report *record = &me->record;
	record->head.flags = REPORT_WAITED | (state ? REPORT_BLOCKED : 0) |
			     (state & TASK_UNINTERRUPTIBLE ? REPORT_UNINTERRUPTIBLE : 0);
	record->wait.since = now;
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

/** The wake-up that counts is the latest. It may have come just before the switch that it undoes.
 */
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

INLINE void switch_out(void *context, struct task_state *me, struct task_struct *task,
		       uint32_t state, int64_t now)
{
	if (is_over(task)) {
		end_thread(context, me, task, false, now);
		return;
	}
	struct call_report *record = &me->record;
	uint64_t stack = take_stack(context, me, LEVEL_INTERRUPTS_OFF, now);
	if (record->wait.until) {
		record->head.stack = record->head.stack ? record->head.stack : stack;
		write_record(context, me);
	}
	begin_wait(me, state, now);
	record->head.stack = stack;
	note_cpu(me, task, now);
	// The kernel's stack is slow to walk, and tells nothing new of an ordinary call's wait.
	if (state && (state & TASK_UNINTERRUPTIBLE || record->call.class < CLASS_PLACE)) {
		long size = bpf_get_stack(context, record->kernel_frames,
					  sizeof(record->kernel_frames), 0);
		record->wait.kernel_depth = size > 0 ? (uint32_t)size / 8 : 0;
	}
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
	if (leaving)
		switch_out(ctx, leaving, previous, preempted ? 0 : state, now);
	if (!me || !me->record.wait.since || me->record.wait.until)
		return 0;
	note_cpu(me, next, now);
	end_wait(me, now);
	if (next->pending.signal.sig[0] & 1ul << (SIGKILL - 1))
		me->record.head.flags |= REPORT_UNFINISHED;
	if (!me->in_call)
		write_record(ctx, me);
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
	woken->wake = (struct wake){
		.time = now,
		.stack = waker && waker->in_call ? waker->call_stack : 0,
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
	begin_wait(me, 0, now);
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
		flush_wait(ctx, me);
		life.creator = me->record.head.tid;
		me->record.head.tid =
			me->record.head.pid; // Whichever thread it was, it is now the first.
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

INLINE bool has_core(struct task_struct *task)
{
	return BPF_CORE_READ_BITFIELD_PROBED(task, on_cpu);
}

/** Follow a task that is already running or waiting. A second visit mends a race with its switch.
 */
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
		begin_wait(me, task->__state, now);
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
	if (record->wait.since && !record->wait.until) {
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
