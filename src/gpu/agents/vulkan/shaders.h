/* Compute pipelines: their names, and their instrumented twins. */
#ifndef LEVER_GPU_AGENTS_VULKAN_SHADERS_H
#define LEVER_GPU_AGENTS_VULKAN_SHADERS_H

#include "gpu/agents/vulkan/device.h"

#define SHADER_NAME_MAX 256

/** It outlives its pipeline, since that may be destroyed before its results are read. */
struct shader {
	struct entry entry;
	struct shader *older;
	VkPipeline pipeline, twin;
	uint32_t size[3]; // Of a workgroup; 0 where it is unknown.
	struct slice control;
	char *regions;
	uint32_t region_count, untimed_loops;
	const char *why_plain; // If it has no twin though one was wanted.

	// Under the device's lock:
	char name[SHADER_NAME_MAX];
	bool explained;
	// A twin has one control block, so its ticks are sure only while one queue has it pending.
	const struct queue *queue; // NULL if several.
	uint64_t pending, clashes;
};

/** Leave a note if it, or some of its loops, went untimed. Needs the device's lock. */
void shader_explain(struct shader *shader);

void shaders_destroy_all(struct device *device);

#endif
