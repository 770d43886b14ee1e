/* Makes a compute shader time its entry point and its outermost loops. probe.h says how. */
#ifndef LEVER_GPU_AGENTS_VULKAN_SPIRV_REWRITE_H
#define LEVER_GPU_AGENTS_VULKAN_SPIRV_REWRITE_H

#include "gpu/agents/vulkan/spirv/module.h"

/**
 * What the shader reads at a fixed address. The layer writes it before each dispatch, and another
 * queue may do so at any time. So the buffer's size is not here, but in its own header: whichever
 * buffer a shader is sent to, it stays within it.
 */
struct probe_control {
	uint64_t buffer; // Its address. Subgroup s has the places from s * regions on, at home.
	uint64_t unused;
	uint32_t base[4]; // The first workgroup each way.
};

struct rewritten {
	uint32_t *words;
	size_t size;
	char *regions; // Their names, with commas between: the entry point, and then the loops.
	uint32_t region_count;
	uint32_t untimed_loops;
};

/**
 * The result has only the module's chosen entry point. It needs Vulkan 1.1, buffer addresses,
 * subgroup ballots and arithmetic, and the subgroup's clock, or if `steady` the device's.
 *
 * Returns NULL, or why it cannot be done. Call rewritten_deinit() in any case.
 */
const char *spirv_rewrite(const struct module *module, uint64_t control, bool steady,
			  struct rewritten *ret);
void rewritten_deinit(struct rewritten *rewritten);

#endif
