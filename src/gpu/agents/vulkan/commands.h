/* The program's command buffers, and what the layer adds round each dispatch in them. */
#ifndef LEVER_GPU_AGENTS_VULKAN_COMMANDS_H
#define LEVER_GPU_AGENTS_VULKAN_COMMANDS_H

#include "gpu/agents/vulkan/shaders.h"

struct dispatch {
	struct shader *shader; // NULL if it is unknown.
	uint32_t grid[3]; // Zeros if it is indirect.
	struct slice queries; // Two.
	struct slice ticks; // Empty unless the twin runs.
	uint32_t home, pool;
	struct commands *lender; // The secondary command buffer whose slices it has, or NULL.
	uint64_t clashes; // In a flight: its shader's, before it was submitted.
};

struct commands {
	struct entry entry;
	struct commands *next, **previous; // In its pool.
	bool can_be_timed, timed; // By its pool; and as it was last begun.
	bool may_overlap; // The program has put no barrier after its latest dispatch.
	struct shader *bound;
	struct dispatch *dispatches;
	size_t count, capacity;
	uint64_t misses[MISS_KINDS]; // Of each run.
	uint64_t last_flight; // The serial of the flight that last had it. Under the device's lock.
};

void commands_destroy_all(struct device *device);

#endif
