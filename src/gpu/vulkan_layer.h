/* Puts the Vulkan layer into a command's environment. */
#ifndef LEVER_GPU_VULKAN_LAYER_H
#define LEVER_GPU_VULKAN_LAYER_H

#include "record/child.h"

/** Why it would record nothing here, and what to do; or NULL. To be freed. */
char *vulkan_layer_obstacle(void);

/** `buffer_bytes` bounds one dispatch's ticks; with 0, shaders are left alone. */
void vulkan_layer_add(struct strings *environment, uint64_t buffer_bytes);

#endif
