/*
 * Finds an entry point's outermost loops, in it and in the functions that it calls from outside
 * any loop, and the places in them where code has to go.
 */
#ifndef LEVER_GPU_AGENTS_VULKAN_SPIRV_LOOPS_H
#define LEVER_GPU_AGENTS_VULKAN_SPIRV_LOOPS_H

#include "gpu/agents/vulkan/spirv/module.h"

#define LOOPS_MAX 32

/** Where several go before one instruction, they go in this order. */
enum hook_kind { HOOK_END, HOOK_STEP, HOOK_BEGIN, HOOK_RETURN };

struct hook {
	uint32_t before; // An instruction.
	enum hook_kind kind;
	uint32_t loop;
};

struct loops {
	struct loop {
		uint32_t function; // Its id.
		uint32_t line; // An OpLine in its header, or 0.
	} list[LOOPS_MAX];
	uint32_t count;
	uint32_t untimed; // Beyond LOOPS_MAX, called from two places, or next to another loop.
	struct hook *hooks; // In the module's order. To be freed.
	size_t hook_count;
};

/** Returns NULL, or what is wrong. */
const char *loops_find(const struct module *module, struct loops *ret);

#endif
