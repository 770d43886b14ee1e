/*
 * Stands in for profile/bpf/linux.h and libbpf's headers, so that the kernel engine compiles as
 * ordinary C. kernel_engine.c defines the helpers.
 */
#ifndef LEVER_PROFILE_BPF_LINUX_H
#define LEVER_PROFILE_BPF_LINUX_H

#include "machine.h"

#include <linux/bpf.h>
#include <string.h>

#define PF_KTHREAD 0x00200000
#define NET_RX_SOFTIRQ 3
#define PROT_EXEC 4
#define MAP_ANONYMOUS 0x20
#define SYSCALL_GETTID 186
#define SYSCALL_MMAP 9
#define CORE_IS_WANTED 1

struct pid {
	unsigned level;
	struct upid {
		int nr;
		void *ns;
	} numbers[1];
};

struct cgroup {
	struct cgroup_subsys_state {
		struct cgroup *cgroup;
		struct cgroup_subsys_state *parent;
	} self;
	struct {
		uint64_t id;
	} * kn;
};

struct pt_regs {
	uint64_t pc, arguments[4];
};

struct task_struct {
	struct {
		unsigned long flags;
	} thread_info;
	unsigned __state, flags;
	int pid, tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct {
		struct cgroup *dfl_cgrp;
	} * cgroups;
};

#define REGISTER_PC(saved) (saved)->pc
#define REGISTER_SP(saved) 0
#define ARGUMENTS(saved)                                                             \
	{                                                                            \
		(saved)->arguments[0], (saved)->arguments[1], (saved)->arguments[2], \
			(saved)->arguments[3]                                        \
	}

#define SEC(name)
#define __uint(name, value) int(*(name))[(value) + 1]
#define __type(name, type) __uint(name, sizeof(type))
#define BPF_PROG(name, ...) name(void *unused __attribute__((unused)), ##__VA_ARGS__)
#define READ_ONE(from, field) (from)->field
#define READ_TWO(from, first, second) (from)->first->second
#define READ_PICK(first, second, macro, ...) macro
#define BPF_CORE_READ(from, ...) READ_PICK(__VA_ARGS__, READ_TWO, READ_ONE, )(from, __VA_ARGS__)

#define bpf_core_field_offset(field) offsetof(struct pid, numbers)
#define bpf_core_type_size(type) sizeof(type)
#define bpf_ktime_get_ns() ((uint64_t)machine_clock())
#define bpf_get_smp_processor_id() machine.core
#define bpf_get_prandom_u32() machine_random(UINT32_MAX)
#define bpf_get_current_task() bpf_get_current_task_btf()
#define bpf_probe_read_kernel(to, size, from) memcpy(to, from, size)
#define bpf_probe_read_user(to, size, from) ((void)(from), memset(to, 0, size))
#define bpf_ringbuf_output(map, data, size, flags) (void)(data)
// A uprobe's context is its registers, and the first argument stands in for its cookie.
#define bpf_get_attach_cookie(registers) ((struct pt_regs *)(registers))->arguments[0]

static void *bpf_map_lookup_elem(void *map, const void *key);
static void *bpf_task_storage_get(void *map, struct task_struct *task, void *value, uint64_t flags);
static struct task_struct *bpf_get_current_task_btf(void);
static struct pt_regs *bpf_task_pt_regs(struct task_struct *task);

static inline void bpf_loop(uint32_t count, long (*body)(uint64_t, void *), void *context,
			    uint64_t flags)
{
	(void)flags;
	for (uint32_t i = 0; i < count && !body(i, context); i++)
		;
}

#endif
