/* Which tasks the tool has asked a kernel engine to follow, and the numbers that it knows them by.
 */
#ifndef LEVER_PROFILE_BPF_SCOPE_H
#define LEVER_PROFILE_BPF_SCOPE_H

#include "profile/bpf/maps.h"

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
INLINE uint32_t visible_pid(struct task_struct *task)
{
	struct scope_shm *scope = get_scope();
	struct upid *upid = scope ? upid_at(task, scope->pid_level) : 0;
	return upid && (uint64_t)BPF_CORE_READ(upid, ns) == scope->pid_namespace ?
		       BPF_CORE_READ(upid, nr) :
		       0;
}

/** Whether --pid or --cgroup names the task at this address. */
__attribute__((noinline)) int is_chosen(uint64_t address)
{
	struct scope_shm *scope = get_scope();
	struct task_struct *task = (struct task_struct *)address;
	if (!scope || BPF_CORE_READ(task, flags) & PF_KTHREAD ||
	    (uint32_t)BPF_CORE_READ(task, tgid) == scope->tool)
		return 0;
	uint32_t pid = visible_pid(BPF_CORE_READ(task, group_leader));
	for (uint32_t i = 0; pid && i < SCOPE_PIDS_MAX && i < scope->pid_count; i++) {
		if (pid == scope->pids[i])
			return 1;
	}
	struct cgroup *group = pid && scope->cgroup ? BPF_CORE_READ(task, cgroups, dfl_cgrp) : 0;
	for (int depth = 0; group && depth < CGROUP_DEPTH_MAX; depth++) {
		if (BPF_CORE_READ(group, kn, id) == scope->cgroup)
			return 1;
		group = BPF_CORE_READ(group, self.parent, cgroup);
	}
	return 0;
}

/** For functions that can take only a number. The verifier allows no cast, but this copy. */
INLINE uint64_t address_of(struct task_struct *task)
{
	uint64_t address = 0;
	bpf_probe_read_kernel(&address, sizeof(address), &task);
	return address;
}

/** Whether a system call maps a file's code, which may then lie where other code was. */
INLINE bool maps_code(long number, const uint64_t *arguments)
{
	return number == SYSCALL_MMAP && arguments[2] & PROT_EXEC &&
	       !(arguments[3] & MAP_ANONYMOUS);
}

/** Run by the tool, to learn how the kernel knows it. */
SEC("raw_tp")
int identify(void *unused)
{
	struct scope_shm *scope = get_scope();
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	(void)unused;
	if (scope) {
		scope->tool = (uint32_t)BPF_CORE_READ(task, tgid);
		scope->pid_level = BPF_CORE_READ(task, thread_pid, level);
		struct upid *upid = upid_at(task, scope->pid_level);
		scope->pid_namespace = (uint64_t)BPF_CORE_READ(upid, ns);
	}
	return 0;
}

#endif
