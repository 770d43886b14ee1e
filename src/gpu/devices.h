/* Each device's memory and time. */
#ifndef LEVER_GPU_DEVICES_H
#define LEVER_GPU_DEVICES_H

#include "gpu/work.h"

struct op_memory {
	uint32_t allocation; // The operation that made what this one's address is in, or NONE.
	uint32_t freed_by; // Of an allocation; NONE if it never was.
};

/** One for each operation, to be freed. Frees get the size of what they free. */
struct op_memory *gpu_follow_memory(struct gpu_work *work);

/** The tables "devices" and "leaks". */
void gpu_tabulate_devices(const struct gpu_work *work, const struct op_memory *memory,
			  int64_t run_ns, size_t top, struct result *result);

#endif
