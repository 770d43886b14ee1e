/* The real kernel engine on the simulated machine. This file stands in for Linux. */
#include "linux.h"
#include "tool.h"

#include "causal/bpf/state.h"

// A simulated thread has no stack to walk, so these take the place of causal/bpf/stacks.h.
#define LEVER_CAUSAL_BPF_STACKS_H

static int walk_user(uint32_t target, uint32_t hash_only, int64_t now)
{
	(void)hash_only, (void)now;
	own_state()->walk.hit = tool_is_in(machine.current, target);
	return true;
}

static void walk_zones(struct hook *hook)
{
	(void)hook;
}

static void walk_extras(struct hook *hook, void *event)
{
	(void)hook, (void)event;
}

static uint64_t hash_calls(struct task_state *me, int64_t now)
{
	(void)now;
	return hash_mix(me->call_pc, 1);
}

static void give_sample(uint32_t weight_ns, uint32_t flags, int64_t now)
{
	(void)now;
	tool_take_sample(weight_ns, (uint8_t)flags);
}

#define on_exit on_task_exit // libc has one too.
#include "causal/bpf/engine.bpf.c"

#define SYSCALL_FUTEX 202

static struct task {
	struct task_struct task;
	struct pid pid;
	struct pt_regs registers;
	bool has_state;
	struct task_state state;
} tasks[THREADS_MAX], tool_task, idle_task;

static struct sampler_shm *shared;
static struct bpf_shm private;
static struct scope_shm followed;
static struct cpu cpus[CORES];
static struct interrupts interrupts[CORES];
static struct task *interrupted; // The current task while it is none of the program's.

static void *bpf_map_lookup_elem(void *map, const void *key)
{
	(void)key;
	if (map == &cpu_map)
		return &cpus[machine.core];
	if (map == &interrupts_map)
		return &interrupts[machine.core];
	if (map == &scope_map)
		return &followed;
	return map == &shm_map ? (void *)shared : &private;
}

static void *bpf_task_storage_get(void *map, struct task_struct *task, void *value, uint64_t flags)
{
	(void)map, (void)value;
	struct task *whole = CONTAINER_OF(task, struct task, task);
	whole->has_state |= flags & BPF_LOCAL_STORAGE_GET_F_CREATE;
	return whole->has_state ? &whole->state : NULL;
}

static struct task_struct *bpf_get_current_task_btf(void)
{
	return interrupted ? &interrupted->task : &tasks[machine.current->number].task;
}

static struct pt_regs *bpf_task_pt_regs(struct task_struct *task)
{
	return &CONTAINER_OF(task, struct task, task)->registers;
}

static void task_init(struct task *task, int pid, struct task *leader)
{
	*task = (struct task){ .pid.numbers[0].nr = pid };
	task->task = (struct task_struct){ .pid = pid,
					   .tgid = leader->pid.numbers[0].nr,
					   .group_leader = &leader->task,
					   .thread_pid = &task->pid };
}

static void attach(struct sampler_shm *shm)
{
	shared = shm;
	shm->experiments.in_kernel = 1;
	memset(cpus, 0, sizeof(cpus));
	private.cores = CORES;
	followed.adopting = 1;
	private.interrupt_share = (uint32_t)((int64_t)TICK_COST_NS * WHOLE / machine.period_ns);
	task_init(&tool_task, 1, &tool_task);
	interrupted = &tool_task;
	identify(NULL);
	interrupted = NULL;
}

static void create(struct thread *child)
{
	struct task *task = &tasks[child->number];
	task_init(task, 100 + (int)child->number, &tasks[0]);
	on_fork(NULL, machine.current ? bpf_get_current_task_btf() : &tool_task.task, &task->task);
}

static void end(void)
{
	on_exit(NULL, bpf_get_current_task_btf());
}

static void hint(uint32_t site, enum hint kind, uint64_t value)
{
	on_call(NULL, &(struct pt_regs){ site, { HINT_MAGIC, kind, value } }, SYSCALL_GETTID);
	on_return(NULL);
	machine_stop_spinning();
}

static uint64_t wakeup_number(const void *object)
{
	return (uintptr_t)object / 4 % WAKEUPS_MAX + 1;
}

/** The agent hints at what needs no system call. */
static void call(struct call call)
{
	if (call.kind == CALL_SPINS)
		hint(call.site, HINT_ACT, 0);
	if (call.kind == CALL_SPINS)
		hint(call.site, HINT_SPIN, wakeup_number(call.awaits));
	else if (call.signals)
		hint(call.site, HINT_ACT, wakeup_number(call.signals));
	if (call.kind != CALL_SPINS)
		on_call(NULL, &(struct pt_regs){ .pc = call.site }, SYSCALL_FUTEX);
}

static void returned(struct call call)
{
	if (call.kind == CALL_SPINS)
		hint(call.site, HINT_WOKE, 0);
	else
		on_return(NULL);
}

/** Throughput is counted as by a uprobe, and latency as by the agent's hints. */
static void visit_point(uint32_t site, uint32_t point, enum visit kind)
{
	struct pt_regs *registers = bpf_task_pt_regs(bpf_get_current_task_btf());
	*registers = (struct pt_regs){ site, { point } };
	if (kind == VISIT_PROGRESS)
		on_progress(registers);
	else
		hint(site, HINT_PROGRESS + kind, point);
}

static void tick(bool missed_some)
{
	if (missed_some) {
		interrupted = &idle_task;
		on_tick(NULL);
		interrupted = NULL;
	}
	on_tick(NULL);
}

static void to_idle(bool blocks)
{
	struct task_struct *task = bpf_get_current_task_btf();
	task->__state = blocks;
	on_switch(NULL, !blocks, task, &idle_task.task);
}

/** A peer that had the core has been switched out already, so the tool stands in for any task. */
static void switch_to_current(void)
{
	struct task *previous = machine.current->woke_core ? &idle_task : &tool_task;
	on_switch(NULL, false, &previous->task, bpf_get_current_task_btf());
}

/** A timer interrupts whichever task has the core, and that one is not the waker. */
static void waking(struct thread *thread)
{
	if (!machine.current) {
		interrupted = &tasks[0];
		on_timer(NULL);
	}
	on_waking(NULL, &tasks[thread->number].task);
	if (!machine.current)
		on_timer_done(NULL);
	interrupted = NULL;
}

const struct engine kernel_engine = {
	.name = "kernel",
	.in_kernel = true,
	.attach = attach,
	.create = create,
	.end = end,
	.call = call,
	.returned = returned,
	.visit = visit_point,
	.tick = tick,
	.switch_out = to_idle,
	.switch_in = switch_to_current,
	.waking = waking,
};
