/* Which tasks take part. Only those have a task_state, and only they are ever paused. */
#ifndef LEVER_CAUSAL_BPF_SCOPE_H
#define LEVER_CAUSAL_BPF_SCOPE_H

#include "causal/bpf/state.h"
#include "profile/bpf/scope.h"

INLINE struct task_state *add_task(struct task_struct *task, int64_t now)
{
	struct hook hook;
	if (!hook_init(&hook,
		       bpf_task_storage_get(&task_states, task, 0, BPF_LOCAL_STORAGE_GET_F_CREATE)))
		return 0;
	struct task_state *state = hook.me;
	state->account.id = FETCH_ADD(&hook.shm->experiments.threads, 1) + 1;
	state->pid = visible_pid(task->group_leader);
	state->tid = visible_pid(task);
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
	struct scope_shm *scope = get_scope();
	struct task_state *state = state_of(task);
	if (!scope || (!scope->cgroup && (state || !scope->pid_count)))
		return state;
	if (is_chosen(address_of(task)))
		return state && state->on ? state : add_task(task, (int64_t)bpf_ktime_get_ns());
	if (state)
		state->on = false;
	return 0;
}

#endif
