/* The few fields of the kernel's structures that the engines read. libbpf finds their offsets. */
#ifndef LEVER_PROFILE_BPF_LINUX_H
#define LEVER_PROFILE_BPF_LINUX_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <stdint.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#define PF_EXITING 0x00000004
#define PF_SIGNALED 0x00000400
#define PF_KTHREAD 0x00200000
#define TASK_INTERRUPTIBLE 1
#define TASK_UNINTERRUPTIBLE 2
#define SIGKILL 9
#define NET_RX_SOFTIRQ 3
#define PROT_EXEC 4
#define MAP_ANONYMOUS 0x20

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned level;
	struct upid numbers[1];
};

struct kernfs_node {
	uint64_t id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
};

struct css_set {
	struct cgroup *dfl_cgrp;
};

struct thread_info {
	unsigned long flags;
};

struct sched_entity {
	uint64_t sum_exec_runtime;
};

struct sched_info {
	uint64_t run_delay;
};

struct signal_struct {
	struct {
		int counter;
	} live;
};

struct sigpending {
	struct {
		unsigned long sig[1];
	} signal;
};

struct mm_struct {
	unsigned long start_stack;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned __state; // NOLINT(bugprone-reserved-identifier)
	unsigned flags;
	int pid, tgid;
	char comm[16];
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct css_set *cgroups;
	int on_cpu, exit_state;
	struct sched_entity se;
	struct sched_info sched_info;
	struct task_struct *real_parent;
	struct signal_struct *signal;
	struct sigpending pending;
	struct mm_struct *mm;
	int *clear_child_tid;
	struct files_struct *files;
};

struct bpf_iter__task {
	struct task_struct *task;
};

#ifdef __TARGET_ARCH_x86
struct pt_regs {
	unsigned long ip, sp, bp, di, si, dx, r10, r8, cs, orig_ax;
};
#define REGISTER_PC(regs) (regs)->ip
#define REGISTER_SP(regs) (regs)->sp
#define REGISTER_FP(regs) (regs)->bp
#define REGISTER_LINK(regs) 0
#define ARGUMENTS(regs)                                                     \
	{                                                                   \
		(regs)->di, (regs)->si, (regs)->dx, (regs)->r10, (regs)->r8 \
	}
#define REGISTER_CALL(regs) (long)(regs)->orig_ax // Negative outside a system call.
#define IS_32_BIT(regs) ((uint16_t)(regs)->cs == 0x23)
#define SYSCALL_GETTID 186
#define SYSCALL_MMAP 9
// TIF_NEED_RESCHED is one or the other, by version. The other one is hardly ever set.
#define CORE_IS_WANTED (1 << 3 | 1 << 4)
#else
struct pt_regs {
	uint64_t regs[31], sp, pc, pstate;
	int syscallno;
};
#define REGISTER_PC(saved) (saved)->pc
#define REGISTER_SP(saved) (saved)->sp
#define REGISTER_FP(saved) (saved)->regs[29]
#define REGISTER_LINK(saved) (saved)->regs[30]
#define ARGUMENTS(saved)                                                                \
	{                                                                               \
		(saved)->regs[0], (saved)->regs[1], (saved)->regs[2], (saved)->regs[3], \
			(saved)->regs[4]                                                \
	}
#define REGISTER_CALL(saved) (saved)->syscallno
#define IS_32_BIT(saved) ((saved)->pstate & 0x10)
#define SYSCALL_GETTID 178
#define SYSCALL_MMAP 222
#define CORE_IS_WANTED (1 << 1)
#endif

#pragma clang attribute pop

#endif
