/* The least Vulkan that runs a compute shader. None of it is about lever. It exits on an error. */
#ifndef COMPUTE_H
#define COMPUTE_H

#include <vulkan/vulkan.h>

/** Starts zeroed, but for the first two, which the caller may set. */
struct compute {
	const char *instance_extension;
	VkPipelineCreateFlags pipeline_flags;
	VkInstance instance;
	VkPhysicalDevice physical;
	uint32_t family;
	VkDevice device;
	VkQueue queue;
	VkCommandPool commands;
	// Two storage buffers, and one word of push constants.
	VkDescriptorSetLayout set_layout;
	VkPipelineLayout layout;
	VkDescriptorPool descriptors;
	VkDescriptorSet set;
};

/** In memory that the host can read and write. */
struct mapped {
	VkBuffer buffer;
	VkDeviceMemory memory;
	void *data;
};

void check(VkResult result, const char *what);
#define CHECK(call) check(call, #call)

/** Make the instance, and choose the first device that computes. */
void compute_choose(struct compute *compute, uint32_t api_version);
/** `features` is a chain for VkDeviceCreateInfo. It and `extension` may be NULL. */
void compute_open(struct compute *compute, const void *features, const char *extension);
void compute_close(struct compute *compute);

struct mapped compute_map(const struct compute *compute, size_t size);
void compute_unmap(const struct compute *compute, struct mapped mapped);
void compute_bind(const struct compute *compute, uint32_t binding, struct mapped mapped);

/** From a file of SPIR-V. `specialization` may be NULL. */
VkPipeline compute_load(const struct compute *compute, const char *path, const char *entry,
			const VkSpecializationInfo *specialization);

/** A command buffer that has been begun, with the descriptors and `n` set. */
VkCommandBuffer compute_begin(const struct compute *compute, VkCommandBufferLevel level,
			      VkCommandBufferUsageFlags flags, uint32_t n);
/** Let later shaders, and the host, see what shaders wrote. */
void compute_barrier(VkCommandBuffer commands);
/** Submit, and wait. */
void compute_run(const struct compute *compute, VkCommandBuffer commands);

#endif
