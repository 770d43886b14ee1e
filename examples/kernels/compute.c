#include "compute.h"

#include "job.h"

#include <stdio.h>
#include <stdlib.h>

#define MOST 16

void check(VkResult result, const char *what)
{
	if (result < VK_SUCCESS) {
		fprintf(stderr, "%s failed with error %d\n", what, result);
		exit(1);
	}
}

void compute_choose(struct compute *compute, uint32_t api_version)
{
	VkApplicationInfo application = { VK_STRUCTURE_TYPE_APPLICATION_INFO,
					  .apiVersion = api_version };
	VkInstanceCreateInfo info = { VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
				      .pApplicationInfo = &application,
				      .enabledExtensionCount = compute->instance_extension != NULL,
				      .ppEnabledExtensionNames = &compute->instance_extension };
	VkPhysicalDevice devices[MOST];
	uint32_t count = MOST;
	if (vkCreateInstance(&info, NULL, &compute->instance) != VK_SUCCESS ||
	    vkEnumeratePhysicalDevices(compute->instance, &count, devices) < VK_SUCCESS)
		count = 0;
	for (uint32_t i = 0; i < count; i++) {
		VkQueueFamilyProperties families[MOST];
		uint32_t family_count = MOST;
		compute->physical = devices[i];
		vkGetPhysicalDeviceQueueFamilyProperties(devices[i], &family_count, families);
		for (compute->family = 0; compute->family < family_count; compute->family++) {
			if (families[compute->family].queueFlags & VK_QUEUE_COMPUTE_BIT)
				return;
		}
	}
	fprintf(stderr, "there is no Vulkan device\n");
	exit(EXIT_NO_DEVICE);
}

static void make_descriptors(struct compute *compute)
{
	const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
	VkDescriptorSetLayoutBinding bindings[] = {
		{ 0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL },
		{ 1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL },
	};
	VkDescriptorSetLayoutCreateInfo set = { VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
						.bindingCount = 2, .pBindings = bindings };
	CHECK(vkCreateDescriptorSetLayout(compute->device, &set, NULL, &compute->set_layout));

	VkPushConstantRange range = { VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t) };
	VkPipelineLayoutCreateInfo layout = { VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
					      .setLayoutCount = 1,
					      .pSetLayouts = &compute->set_layout,
					      .pushConstantRangeCount = 1,
					      .pPushConstantRanges = &range };
	CHECK(vkCreatePipelineLayout(compute->device, &layout, NULL, &compute->layout));

	VkDescriptorPoolSize size = { type, 2 };
	VkDescriptorPoolCreateInfo pool = { VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
					    .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &size };
	CHECK(vkCreateDescriptorPool(compute->device, &pool, NULL, &compute->descriptors));
	VkDescriptorSetAllocateInfo wanted = { VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
					       .descriptorPool = compute->descriptors,
					       .descriptorSetCount = 1,
					       .pSetLayouts = &compute->set_layout };
	CHECK(vkAllocateDescriptorSets(compute->device, &wanted, &compute->set));
}

void compute_open(struct compute *compute, const void *features, const char *extension)
{
	float priority = 1;
	VkDeviceQueueCreateInfo queue = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
					  .queueFamilyIndex = compute->family, .queueCount = 1,
					  .pQueuePriorities = &priority };
	VkDeviceCreateInfo info = { VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
				    .pNext = features,
				    .queueCreateInfoCount = 1,
				    .pQueueCreateInfos = &queue,
				    .enabledExtensionCount = extension != NULL,
				    .ppEnabledExtensionNames = &extension };
	CHECK(vkCreateDevice(compute->physical, &info, NULL, &compute->device));
	vkGetDeviceQueue(compute->device, compute->family, 0, &compute->queue);
	VkCommandPoolCreateInfo pool = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					 .queueFamilyIndex = compute->family };
	CHECK(vkCreateCommandPool(compute->device, &pool, NULL, &compute->commands));
	make_descriptors(compute);
}

void compute_close(struct compute *compute)
{
	vkDestroyCommandPool(compute->device, compute->commands, NULL);
	vkDestroyDescriptorPool(compute->device, compute->descriptors, NULL);
	vkDestroyPipelineLayout(compute->device, compute->layout, NULL);
	vkDestroyDescriptorSetLayout(compute->device, compute->set_layout, NULL);
	vkDestroyDevice(compute->device, NULL);
	vkDestroyInstance(compute->instance, NULL);
}

struct mapped compute_map(const struct compute *compute, size_t size)
{
	struct mapped mapped;
	VkBufferCreateInfo info = { VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size,
				    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
					     VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
					     VK_BUFFER_USAGE_TRANSFER_DST_BIT |
					     VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT };
	CHECK(vkCreateBuffer(compute->device, &info, NULL, &mapped.buffer));
	VkMemoryRequirements needs;
	VkPhysicalDeviceMemoryProperties memory;
	vkGetBufferMemoryRequirements(compute->device, mapped.buffer, &needs);
	vkGetPhysicalDeviceMemoryProperties(compute->physical, &memory);

	// The device's own memory is best, where the host can reach it. Every device has the rest.
	const VkMemoryPropertyFlags reachable =
		VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
	VkMemoryAllocateInfo wanted = { VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
					.allocationSize = needs.size,
					.memoryTypeIndex = UINT32_MAX };
	for (uint32_t i = 0; i < memory.memoryTypeCount; i++) {
		VkMemoryPropertyFlags flags = memory.memoryTypes[i].propertyFlags;
		if (!(needs.memoryTypeBits >> i & 1) || (flags & reachable) != reachable)
			continue;
		if (wanted.memoryTypeIndex == UINT32_MAX ||
		    flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
			wanted.memoryTypeIndex = i;
		if (flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)
			break;
	}
	CHECK(vkAllocateMemory(compute->device, &wanted, NULL, &mapped.memory));
	CHECK(vkBindBufferMemory(compute->device, mapped.buffer, mapped.memory, 0));
	CHECK(vkMapMemory(compute->device, mapped.memory, 0, VK_WHOLE_SIZE, 0, &mapped.data));
	return mapped;
}

void compute_unmap(const struct compute *compute, struct mapped mapped)
{
	vkDestroyBuffer(compute->device, mapped.buffer, NULL);
	vkFreeMemory(compute->device, mapped.memory, NULL);
}

void compute_bind(const struct compute *compute, uint32_t binding, struct mapped mapped)
{
	VkDescriptorBufferInfo buffer = { mapped.buffer, 0, VK_WHOLE_SIZE };
	VkWriteDescriptorSet write = { VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
				       .dstSet = compute->set,
				       .dstBinding = binding,
				       .descriptorCount = 1,
				       .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
				       .pBufferInfo = &buffer };
	vkUpdateDescriptorSets(compute->device, 1, &write, 0, NULL);
}

VkPipeline compute_load(const struct compute *compute, const char *path, const char *entry,
			const VkSpecializationInfo *specialization)
{
	static uint32_t words[1 << 18];
	FILE *file = fopen(path, "rb");
	if (!file) {
		perror(path);
		exit(1);
	}
	VkShaderModuleCreateInfo code = { VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
					  .codeSize = fread(words, 1, sizeof(words), file),
					  .pCode = words };
	fclose(file);
	VkComputePipelineCreateInfo info = {
		VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
		.flags = compute->pipeline_flags,
		.stage = { VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
			   .stage = VK_SHADER_STAGE_COMPUTE_BIT, .pName = entry,
			   .pSpecializationInfo = specialization },
		.layout = compute->layout,
	};
	VkPipeline pipeline;
	CHECK(vkCreateShaderModule(compute->device, &code, NULL, &info.stage.module));
	CHECK(vkCreateComputePipelines(compute->device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
	vkDestroyShaderModule(compute->device, info.stage.module, NULL);
	return pipeline;
}

VkCommandBuffer compute_begin(const struct compute *compute, VkCommandBufferLevel level,
			      VkCommandBufferUsageFlags flags, uint32_t n)
{
	VkCommandBufferAllocateInfo wanted = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
					       .commandPool = compute->commands, .level = level,
					       .commandBufferCount = 1 };
	VkCommandBufferInheritanceInfo inherited = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO
	};
	VkCommandBufferBeginInfo begin = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
					   .flags = flags, .pInheritanceInfo = &inherited };
	VkCommandBuffer commands;
	CHECK(vkAllocateCommandBuffers(compute->device, &wanted, &commands));
	CHECK(vkBeginCommandBuffer(commands, &begin));
	vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, compute->layout, 0, 1,
				&compute->set, 0, NULL);
	vkCmdPushConstants(commands, compute->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(n),
			   &n);
	return commands;
}

void compute_barrier(VkCommandBuffer commands)
{
	VkMemoryBarrier barrier = { VK_STRUCTURE_TYPE_MEMORY_BARRIER,
				    .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
				    .dstAccessMask = VK_ACCESS_HOST_READ_BIT |
						     VK_ACCESS_SHADER_READ_BIT |
						     VK_ACCESS_SHADER_WRITE_BIT };
	vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
			     VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0,
			     1, &barrier, 0, NULL, 0, NULL);
}

void compute_run(const struct compute *compute, VkCommandBuffer commands)
{
	VkSubmitInfo submit = { VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
				.pCommandBuffers = &commands };
	CHECK(vkQueueSubmit(compute->queue, 1, &submit, VK_NULL_HANDLE));
	CHECK(vkQueueWaitIdle(compute->queue));
}
