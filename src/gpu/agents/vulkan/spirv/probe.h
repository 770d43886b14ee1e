/*
 * The code that goes into a shader. Loops add up their ticks and steps in private variables. A new
 * entry point times the old one, and then one lane of each subgroup writes a record for it and for
 * each loop that ran.
 *
 * It finds its buffer by address, through a block at a fixed one. So the pipeline's layout and the
 * program's descriptors stay as they are.
 */
#ifndef LEVER_GPU_AGENTS_VULKAN_SPIRV_PROBE_H
#define LEVER_GPU_AGENTS_VULKAN_SPIRV_PROBE_H

#include "gpu/agents/vulkan/spirv/emit.h"
#include "gpu/agents/vulkan/spirv/loops.h"

struct probe {
	struct emitter *emitter;
	uint32_t scope; // Of the clock.
	uint32_t boolean, word, real, pair, triple, quad, block; // Types. The last is a pointer.
	uint32_t loop_count;
	struct probe_loop {
		uint32_t start, ticks, steps, ended;
	} loops[LOOPS_MAX];
};

void probe_init(struct probe *probe, struct emitter *emitter, uint32_t loops, bool steady);
void probe_hook(struct probe *probe, const struct hook *hook);

/** The function `id`, which calls `inner`. `control` is the address of a struct probe_control. */
void probe_entry(struct probe *probe, uint32_t id, uint32_t inner, uint64_t control);

#endif
