/* The launches whose ticks a trace holds, one at a time. */
#ifndef LEVER_GPU_REGIONS_LAUNCH_H
#define LEVER_GPU_REGIONS_LAUNCH_H

#include "format/kernel_ticks.h"
#include "trace/trace.h"

/** A record, as <lever/device/layout.h> describes it. */
struct pass {
	uint8_t region, outer; // Each plus 1.
	uint16_t lanes; // At work, in LEVER_LANE_UNITs.
	uint32_t workgroup;
	uint16_t invocation, unit; // The second plus 1.
	uint32_t ticks_low;
	uint16_t ticks_high;
	uint8_t started; // The lanes that the subgroup started with.
	uint8_t flags;
	union {
		struct {
			uint32_t passes, least, most;
		} sum;
		struct {
			uint32_t steps, most_steps;
		} lane;
		struct {
			uint32_t steps, mask[2];
		} subgroup;
	};
};

_Static_assert(sizeof(struct pass) == RECORD_BYTES, "it is read as it was written");

static inline int64_t pass_ticks(const struct pass *pass)
{
	return (int64_t)pass->ticks_high << 32 | pass->ticks_low;
}

struct launch {
	uint64_t key; // Its span has this as the field "launch".
	uint32_t pid;
	struct launch_piece head;
	struct str kernel, parameter;
	struct str regions[LEVER_REGIONS_MAX]; // Empty where the host gave no name.

	// These are checked against each other, and each pass against them.
	uint32_t subgroup_size, workgroup_size, grid[3];
	uint64_t workgroups;

	VECTOR(struct pass) passes; // By workgroup, region and invocation.
	uint64_t lost; // For lack of room in the buffer.
	uint64_t damaged; // Missing from the file, or making no sense.
};

struct launch_sink {
	/** The launch is valid for the call only. */
	void (*take)(struct launch_sink *sink, const struct launch *launch);
	uint64_t unreadable; // Pieces that could not be given to any launch.
};

bool trace_has_launches(const struct trace *trace);

/** In order of process, and then of ending. */
struct error *launches_read(const struct trace *trace, struct launch_sink *sink);

#endif
