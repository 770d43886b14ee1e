/* What the kernel engine shares with the tool alone. Both also use sampler_shm. */
#ifndef LEVER_CAUSAL_BPF_BPF_SHM_H
#define LEVER_CAUSAL_BPF_BPF_SHM_H

#include "runtime/shm/sampler_shm.h"

#define SPACES_MAX 512
#define RANGE_BITS 17 // Linux allows a process half as many mappings, by default.
#define RANGES_MAX (1u << RANGE_BITS)
#define SYMBOLS_MAX (1u << 18)
#define SCOPE_PIDS_MAX 64

// The engine enforces these itself, whatever is in the shared memory.
#define KERNEL_PAUSE_MAX_NS 2000000
#define KERNEL_PAUSE_PER_RUN 19 // A core runs for at least a twentieth of the time.
#define KERNEL_BURST_MAX_NS 6000000 // How much it may pause in a row, beyond that share.

/** An address space: where a process has its code. A fork shares its parent's. */
struct space {
	uint32_t key; // Rises each time the slot goes to another process.
	uint32_t wanted; // The pid of a process that ran code which is in no range.
	uint64_t table; // Its first range << 32, and how many it has. They are in order.
	uint32_t program; // A module.
	uint64_t missing; // That code's address.
	int64_t settled_until; // Until then, such code is taken to be in no file.
};

struct space_range {
	uint64_t start, end, bias;
	uint32_t module;
};

struct kernel_symbol {
	uint64_t start;
	uint32_t target; // Or 0.
};

struct bpf_shm {
	// Who is in scope. Pids are as the tool sees them.
	uint32_t tool; // The tool's own pid, in the root pid namespace.
	uint32_t pid_level; // How deeply the tool's pid namespace is nested.
	uint64_t pid_namespace;
	uint32_t adopting; // The tool's children are in scope.
	uint32_t pid_count, pids[SCOPE_PIDS_MAX];
	uint64_t cgroup; // Its id, or 0.
	uint32_t fixed_pid;
	char fixed_name[16];

	uint32_t cores;
	uint32_t interrupt_share; // Of WHOLE: how much of a core's time interrupts take.
	uint32_t call_cost_ns; // What reaching the hooks adds to a system call. They cannot time
			       // that.
	uint32_t symbol_count;

	uint32_t spaces_taken OWN_LINE;
	uint64_t early_samples; // Dropped, as the tables for their code had yet to be made.
	struct space spaces[SPACES_MAX] OWN_LINE;
	struct space_range ranges[RANGES_MAX]; // A ring, which all spaces share.
	struct kernel_symbol symbols[SYMBOLS_MAX]; // In order of address.
};

#endif
