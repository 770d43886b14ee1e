/* Which tasks take part. Only those have a task_state, and only they are ever paused. */
#ifndef LEVER_CAUSAL_BPF_SCOPE_H
#define LEVER_CAUSAL_BPF_SCOPE_H

#include "causal/bpf/state.h"

#define CGROUP_DEPTH_MAX 32

/** The task's number and namespace at one level of nesting. */
INLINE struct upid *upid_at(struct task_struct *task, uint32_t level)
{
	struct pid *pid = BPF_CORE_READ(task, thread_pid);
	if (BPF_CORE_READ(pid, level) < level)
		return 0;
	return (struct upid *)((char *)pid + bpf_core_field_offset(pid->numbers) +
			       level * bpf_core_type_size(struct upid));
}

/** As the tool sees it; 0 if it cannot, as in another container. */
INLINE uint32_t visible_pid(struct bpf_shm *kernel, struct task_struct *task)
{
	struct upid *upid = upid_at(task, kernel->pid_level);
	return upid && (uint64_t)BPF_CORE_READ(upid, ns) == kernel->pid_namespace ?
		       BPF_CORE_READ(upid, nr) :
		       0;
}

/** Whether --pid or --cgroup names the task at this address. */
__attribute__((noinline)) int is_chosen(uint64_t address)
{
	struct bpf_shm *kernel = get_kernel();
	struct task_struct *task = (struct task_struct *)address;
	if (!kernel || BPF_CORE_READ(task, flags) & PF_KTHREAD ||
	    (uint32_t)BPF_CORE_READ(task, tgid) == kernel->tool)
		return 0;
	uint32_t pid = visible_pid(kernel, BPF_CORE_READ(task, group_leader));
	for (uint32_t i = 0; pid && i < SCOPE_PIDS_MAX && i < kernel->pid_count; i++) {
		if (pid == kernel->pids[i])
			return 1;
	}
	struct cgroup *group = pid && kernel->cgroup ? BPF_CORE_READ(task, cgroups, dfl_cgrp) : 0;
	for (int depth = 0; group && depth < CGROUP_DEPTH_MAX; depth++) {
		if (BPF_CORE_READ(group, kn, id) == kernel->cgroup)
			return 1;
		group = BPF_CORE_READ(group, self.parent, cgroup);
	}
	return 0;
}

INLINE struct task_state *add_task(struct task_struct *task, int64_t now)
{
	struct hook hook;
	if (!hook_init(&hook,
		       bpf_task_storage_get(&task_states, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE)))
		return 0;
	struct task_state *state = hook.me;
	state->account.id = FETCH_ADD(&hook.shm->experiments.threads, 1) + 1;
	state->pid = visible_pid(hook.kernel, task->group_leader);
	state->tid = visible_pid(hook.kernel, task);
	state->role = state->tid;
	state->account.delay = LOAD(&hook.shm->experiments.delays.most);
	state->account.at = now;
	state->blocked_at = state->woken_at = 0;
	state->account.rate = 0;
	state->on = true;
	return state;
}

/** A process's descendants that run the same program count as the child that they come from. */
INLINE void note_descent(struct task_state *state, struct task_state *creator, bool is_process)
{
	state->of_command = !creator || creator->of_command;
	if (!creator)
		return;
	creator->forks += is_process;
	state->child = creator->child || !is_process ? creator->child :
						       LESSER(creator->forks, PROCESS_CHILDREN - 1);
}

/** The task's state, if it is in scope now: it may have joined or left the cgroup. */
INLINE struct task_state *review_scope(struct task_struct *task)
{
	struct bpf_shm *kernel = get_kernel();
	struct task_state *state = state_of(task);
	if (!kernel || (!kernel->cgroup && (state || !kernel->pid_count)))
		return state;
	// is_chosen() can take only a number, and the verifier allows no cast, but this copy.
	uint64_t address = 0;
	bpf_probe_read_kernel(&address, sizeof(address), &task);
	if (is_chosen(address))
		return state && state->on ? state : add_task(task, (int64_t)bpf_ktime_get_ns());
	if (state)
		state->on = false;
	return 0;
}

#endif
