/* Which operations a fix would do away with. docs/gpu.md gives the rules. */
#ifndef LEVER_GPU_WASTE_H
#define LEVER_GPU_WASTE_H

#include "gpu/devices.h"

enum waste_kind {
	WASTE_NONE,
	WASTE_REPEATED_UPLOAD,
	WASTE_ROUND_TRIP,
	WASTE_UNCHANGED_DOWNLOAD,
	WASTE_UNUSED_UPLOAD,
	WASTE_ALLOCATION_IN_LOOP,
	WASTE_TINY_COPIES,
	WASTE_LAUNCH_BOUND,
	WASTE_MISSING_DATA_REGION, // No operation's own kind: it gathers those that share a cause.
	WASTE_KINDS,
};

/** An operation is charged to one finding at most, so savings add up. */
struct waste {
	uint8_t kind; // enum waste_kind
	bool remapped; // Its data had been on the device, and was freed since.
	uint32_t blamed; // The operation on whose line the finding is. It counts only those.
	int64_t bytes, ns; // Saved.
};

/** One for each operation, to be freed. */
struct waste *gpu_find_waste(const struct gpu_work *work, const struct op_memory *memory);

#endif
