/* Adds what the layer needs to the program's request for a device, as far as the device has it. */
#ifndef LEVER_GPU_AGENTS_VULKAN_FEATURES_H
#define LEVER_GPU_AGENTS_VULKAN_FEATURES_H

#include "gpu/agents/vulkan/device.h"

struct request {
	VkDeviceCreateInfo info;
	// What it points to, beside the program's own.
	const char **extensions;
	struct chain_copy *copies;
	VkPhysicalDeviceShaderClockFeaturesKHR clock;
	VkPhysicalDeviceBufferDeviceAddressFeatures addresses;
};

/** Sets the device's fields for what was added, and leaves a note for what could not be. */
void features_request(struct device *device, const struct instance *instance,
		      VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
		      struct request *ret);
void features_request_deinit(struct request *request);

#endif
