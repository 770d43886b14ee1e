/*
 * Slices of a few large buffers or query pools, since a device has few allocations to give. A chunk
 * is cut from the front, and is used again once all its slices are back. Only the host's are freed
 * before the device is, so a shader never has the address of memory that has gone.
 */
#ifndef LEVER_GPU_AGENTS_VULKAN_HEAP_H
#define LEVER_GPU_AGENTS_VULKAN_HEAP_H

#include "gpu/agents/vulkan/layer.h"

struct device;

enum heap_kind {
	HEAP_QUERIES, // Counted in timestamps; the rest in bytes.
	HEAP_CONTROLS, // These live long, and would keep other chunks from being used again.
	HEAP_TICKS,
	HEAP_HOST,
	HEAP_KINDS,
};

struct heap_chunk {
	struct heap_chunk *next;
	VkQueryPool queries;
	VkBuffer buffer;
	VkDeviceMemory memory;
	VkDeviceAddress address; // Of controls and ticks.
	char *data; // Of the host's.
	uint64_t size, used, slices;
};

/** Empty if it has no chunk. */
struct slice {
	struct heap_chunk *chunk;
	uint64_t offset, size;
};

// These need the device's lock.

/** Empty if the device, or the layer's budget, has no more. */
struct slice heap_take(struct device *device, enum heap_kind kind, uint64_t size);
void heap_give(struct slice *slice);
void heaps_destroy(struct device *device);

#endif
