/* What both kernel engines share with the tool: which processes to follow, and where their code is.
 */
#ifndef LEVER_PROFILE_BPF_SCOPE_SHM_H
#define LEVER_PROFILE_BPF_SCOPE_SHM_H

#include "runtime/shm/sampler_shm.h"

#define SPACES_MAX 4096
#define RANGE_BITS 17 // Linux allows a process half as many mappings, by default.
#define RANGES_MAX (1u << RANGE_BITS)
#define SCOPE_PIDS_MAX 64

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

struct scope_shm {
	// Who is in scope. Pids are as the tool sees them.
	uint32_t tool; // The tool's own pid, in the root pid namespace.
	uint32_t pid_level; // How deeply the tool's pid namespace is nested.
	uint64_t pid_namespace;
	uint32_t adopting; // The tool's children are in scope.
	uint32_t pid_count, pids[SCOPE_PIDS_MAX];
	uint64_t cgroup; // Its id, or 0.

	uint32_t next_range; // Where the tool will put more, in the ring.
	uint32_t spaces_taken OWN_LINE;
	struct space spaces[SPACES_MAX] OWN_LINE;
	struct space_range ranges[RANGES_MAX]; // A ring, which all spaces share.
};

#endif
