/* Opens the perf events that sample a command, and the ring for each CPU that they write to. */
#ifndef LEVER_PROFILE_OUTSIDE_PERF_RINGS_H
#define LEVER_PROFILE_OUTSIDE_PERF_RINGS_H

#include "profile/outside/pace.h"
#include "util/memory.h"

#include <asm/perf_regs.h>
#include <linux/perf_event.h>
#include <stdint.h>

// The kernel writes the registers in the order of their numbers.
#ifdef __x86_64__
#define REGISTERS (1ull << PERF_REG_X86_BP | 1ull << PERF_REG_X86_SP | 1ull << PERF_REG_X86_IP)
struct perf_registers {
	uint64_t fp, sp, pc;
};
#else
#define REGISTERS                                                                             \
	(1ull << PERF_REG_ARM64_X29 | 1ull << PERF_REG_ARM64_LR | 1ull << PERF_REG_ARM64_SP | \
	 1ull << PERF_REG_ARM64_PC)
struct perf_registers {
	uint64_t fp, link, sp, pc;
};
#endif

/** Starts the body of a sample, and ends that of any other record. */
struct sample_id {
	uint32_t pid, tid;
	uint64_t time;
	uint32_t cpu, unused;
};

struct sample_head {
	struct sample_id id;
	uint64_t period, abi;
};

struct perf_ring {
	int cpu, fd;
	struct perf_event_mmap_page *control;
	const char *data;
	size_t bytes; // Of the data: a power of two.
};

struct descriptors {
	int *items;
	size_t count, capacity;
};

struct perf_rings {
	struct perf_event_attr attributes;
	VECTOR(struct perf_ring) all;
	uint32_t period_ns;
	struct descriptors
		followed; // Events like the rings' own, of threads that were running already.
	// Without these, the rings' own events are the usual clock too.
	bool has_clocks;
	struct descriptors clocks[PACE_CLOCKS];
};

/** On the calling thread, and switched off. Returns 0 or an errno value. Always close them. */
int perf_rings_open(struct perf_rings *rings, uint32_t period_ns, bool with_switches);
void perf_rings_close(struct perf_rings *rings);

/** Give the events to a thread that is running already too. Returns 0 or an errno value. */
int perf_rings_follow(struct perf_rings *rings, uint32_t tid, enum pace_clock clock);

void perf_rings_change_clock(const struct perf_rings *rings, enum pace_clock from,
			     enum pace_clock to);
void perf_rings_stop(const struct perf_rings *rings);

#endif
