/* The engine's maps, and what it keeps for each task and core. */
#ifndef LEVER_CAUSAL_BPF_STATE_H
#define LEVER_CAUSAL_BPF_STATE_H

#include "causal/bpf/bpf_shm.h"
#include "causal/rules/virtual_time.h"
#include "profile/bpf/maps.h"
#include "profile/bpf/unwinding.h"

#define KERNEL_FRAMES_MAX 64
#define EXTRAS_MAX 128
#define FRAMES_MAX 64
#define SEEN_ZONES_MAX 16
#define WINDOW_WORDS 128

/** A walk of the stacks, under way or done. It is too large for a BPF stack. */
struct walk {
	struct unwinding at;
	uint64_t hash, first_sp;
	struct memo memo;
	uint32_t depth, kernel_depth, target;
	bool hit; // A frame is in `target`.
	bool ready; // No table was missing.
	bool hash_only;
	uint32_t frames[FRAMES_MAX];
	uint32_t extra_count, extras[EXTRAS_MAX]; // Targets that are not in the program's own code.
	uint64_t kernel_pcs[KERNEL_FRAMES_MAX];
	uint32_t zones[1 + SEEN_ZONES_MAX];
};

/** What is kept for each task in scope. */
struct task_state {
	struct virtual_time account;
	int64_t blocked_at, woken_at; // 0 unless it has blocked, and has not got a core back yet.
	int64_t waited_ns; // In this system call, for something outside the experiment.
	int64_t wait_earned_ns; // By forecast, in those waits.
	int64_t paused_ns; // Lately, less what excuse_queueing() has allowed for that.
	int64_t own_cost_ns; // What the hooks have cost it that its account does not have yet.
	int64_t paid_at; // When a pause last left it owing nothing.
	int64_t slept_at; // When it last came back from blocking.
	int64_t most_at_tick; // The most delay that any task had at this one's last tick.
	int64_t spin_since, spin_delay; // When it began a wait that spins, and its delay then.
	int64_t context_at, age_ns; // When this context began, and how long it has run in it.
	int64_t most_when_preempted; // The most delay that any task had then.
	int64_t peak; // The most delay that it had before a sample took some back.
	uint64_t context, role; // As in struct context.
	uint64_t zones_at; // From HINT_ZONES.
	uint64_t call_pc, call_sp; // Of its latest system call or probe.
	uint32_t pid, tid;
	uint32_t children; // Tasks made since it last blocked. It gives each its role.
	uint32_t child, forks; // See PROCESS_NAMED_BIT; and how many processes it has made.
	uint32_t calls; // Since the last tick.
	uint32_t spin_wakeup; // From HINT_SPIN.
	struct space_claim space; // Kept by a process's first thread.
	uint32_t wait_rate; // The delay that it is expected to earn in the present wait.
	bool on; // It is still in scope.
	bool of_command; // The command that lever started, or a descendant.
	bool busy; // A hook is at work on it, so one that interrupts that does nothing.
	bool in_call, high_rate, spinning;
	uint32_t memo_keys[MEMOS], next_memo;
	struct memo memos[MEMOS];
	uint64_t window[WINDOW_WORDS]; // A copy of the top of its stack.
	struct walk walk;
};

struct cpu {
	int64_t allowance, allowed_at; // How long the core may pause, as of when.
	int64_t most; // most_delay()'s result so far.
	uint32_t last_pause_ns; // In the last tick.
};

SINGLE(BPF_MAP_TYPE_ARRAY, struct sampler_shm, BPF_F_MMAPABLE) shm_map SEC(".maps");
SINGLE(BPF_MAP_TYPE_ARRAY, struct bpf_shm, BPF_F_MMAPABLE) kernel_map SEC(".maps");
SINGLE(BPF_MAP_TYPE_PERCPU_ARRAY, struct cpu, 0) cpu_map SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_state);
} task_states SEC(".maps");

/** Wakes the tool when a table is wanted. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 65536);
} doorbell SEC(".maps");

#define get_shm() ((struct sampler_shm *)bpf_map_lookup_elem(&shm_map, &(uint32_t){ 0 }))
#define get_kernel() ((struct bpf_shm *)bpf_map_lookup_elem(&kernel_map, &(uint32_t){ 0 }))
#define own_cpu() ((struct cpu *)bpf_map_lookup_elem(&cpu_map, &(uint32_t){ 0 }))

/** All that a hook works with. */
struct hook {
	struct sampler_shm *shm;
	struct bpf_shm *kernel;
	struct cpu *cpu;
	struct task_state *me;
	int64_t now;
};

INLINE bool hook_init(struct hook *hook, struct task_state *me)
{
	hook->shm = get_shm();
	hook->kernel = get_kernel();
	hook->cpu = own_cpu();
	hook->me = me;
	return hook->shm && hook->kernel && hook->cpu && me;
}

INLINE struct task_state *state_of(struct task_struct *task)
{
	return bpf_task_storage_get(&task_states, task, 0, 0);
}

INLINE struct task_state *own_state(void)
{
	return state_of(bpf_get_current_task_btf());
}

INLINE void ring_doorbell(void)
{
	uint64_t nothing = 0;
	bpf_ringbuf_output(&doorbell, &nothing, sizeof(nothing), 0);
}

#endif
