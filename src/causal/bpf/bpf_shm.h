/* What the kernel engine shares with the tool alone. Both also use sampler_shm. */
#ifndef LEVER_CAUSAL_BPF_BPF_SHM_H
#define LEVER_CAUSAL_BPF_BPF_SHM_H

#include "profile/bpf/scope_shm.h"

#define SYMBOLS_MAX (1u << 18)

// The engine enforces these itself, whatever is in the shared memory.
#define KERNEL_PAUSE_MAX_NS 2000000
#define KERNEL_PAUSE_PER_RUN 19 // A core runs for at least a twentieth of the time.
#define KERNEL_BURST_MAX_NS 6000000 // How much it may pause in a row, beyond that share.

struct kernel_symbol {
	uint64_t start;
	uint32_t target; // Or 0.
};

struct bpf_shm {
	uint32_t fixed_pid;
	char fixed_name[16];

	uint32_t cores;
	uint32_t interrupt_share; // Of WHOLE: how much of a core's time interrupts take.
	// What the hooks cannot time themselves: reaching one of a system call's two, and a hint's
	// call.
	uint32_t hook_cost_ns, hint_cost_ns;
	uint32_t symbol_count;

	uint64_t early_samples
		OWN_LINE; // Dropped, as the tables for their code had yet to be made.
	struct kernel_symbol symbols[SYMBOLS_MAX]; // In order of address.
};

#endif
