/* Puts the agents for device work into a command's environment. */
#ifndef LEVER_GPU_INJECT_H
#define LEVER_GPU_INJECT_H

#include "record/child.h"

enum gpu_agent { AGENT_OPENACC, AGENT_OPENMP, AGENT_CUDA, AGENT_NVTX, AGENT_OPENCL, GPU_AGENTS };

/** As in its option. */
const char *gpu_agent_name(enum gpu_agent agent);

/** Why it would record nothing here, and what to do; or NULL. To be freed. */
char *gpu_agent_obstacle(enum gpu_agent agent);

/** Does nothing for an agent that this lever was built without. */
struct error *gpu_agent_add(enum gpu_agent agent, struct strings *environment);

// The same for the Vulkan layer.
char *vulkan_layer_obstacle(void);

/** `buffer_bytes` bounds one dispatch's ticks; with 0, shaders are left alone. */
void vulkan_layer_add(struct strings *environment, uint64_t buffer_bytes);

#endif
