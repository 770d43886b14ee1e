/* The args of an event that describe device work, whether from JSON or as an agent stored them. */
#ifndef LEVER_GPU_VALUES_H
#define LEVER_GPU_VALUES_H

#include "gpu/work.h"

enum value {
	ID,
	CAUSE,
	CORRELATION,
	BYTES,
	SIZE,
	DEVICE,
	STREAM,
	THREAD,
	BLOCKING,
	ENQUEUED,
	OFFSET,
	CALL,
	LINE,
	HASH_NS,
	HOST,
	ADDRESS,
	HASH,
	WAITER,
	AWAITED_QUEUE,
	QUEUE_FLAGS,
	EVENT,
	NODE,
	AFTER_NODE,
	MIGRATED,
	UNITS,
	UNIT_THREADS,
	UNIT_BLOCKS,
	ON_STREAM,
	ON_RECORD,
	ELEMENTS_IN,
	ELEMENTS_OUT,
	REGISTERS, // This and the rest describe a launch.
	THREAD_REGISTERS,
	SHARED,
	OCCUPANCY,
	SHAPE, // A grid and a block, from an agent and then from PyTorch.
	VALUES = SHAPE + 12
};

struct values {
	uint64_t present;
	uint32_t file, array; // In the catalog's strings.
	int64_t element_bytes;
	uint64_t of[VALUES];
};

struct value_keys {
	struct catalog *catalog;
	struct intern names;
	uint8_t of_field[256]; // Each plus 1.
};

void value_keys_init(struct value_keys *keys, struct catalog *catalog);
void value_keys_deinit(struct value_keys *keys);

/** `values` is zeroed, or as the last call left it. `args` may be NULL. */
void values_read(const struct value_keys *keys, const char *args, struct values *values);

static inline bool has(const struct values *values, enum value key)
{
	return values->present >> key & 1;
}

#endif
