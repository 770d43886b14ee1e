/*
 * A Vulkan program that knows nothing of lever. Usage: vulkan_app MINOR SHADER[:ENTRY] N WAY...
 * It runs the shader in each way in turn, and prints a checksum of the results after each.
 */
#include "compute.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORKGROUPS 16
#define WORDS (WORKGROUPS * 64 * 4)

static struct compute compute;
static VkPipeline pipeline;
static struct mapped data, sizes;
static const char *shader_path;
static uint32_t n;

static VkCommandBuffer begin(VkCommandBufferLevel level, VkCommandBufferUsageFlags flags)
{
	VkCommandBuffer commands = compute_begin(&compute, level, flags, n);
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
	return commands;
}

static VkCommandBuffer end(VkCommandBuffer commands)
{
	compute_barrier(commands);
	CHECK(vkEndCommandBuffer(commands));
	return commands;
}

/** `count` dispatches after one bind. */
static VkCommandBuffer record(VkCommandBufferLevel level, VkCommandBufferUsageFlags flags,
			      int count)
{
	VkCommandBuffer commands = begin(level, flags);
	for (int i = 0; i < count; i++) {
		vkCmdDispatch(commands, WORKGROUPS, 1, 1);
		compute_barrier(commands);
	}
	return end(commands);
}

#define PRIMARY VK_COMMAND_BUFFER_LEVEL_PRIMARY
#define AT_ONCE VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT

static void submit(const VkCommandBuffer *buffers, uint32_t count, VkFence fence)
{
	VkSubmitInfo info = { VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = count,
			      .pCommandBuffers = buffers };
	CHECK(vkQueueSubmit(compute.queue, 1, &info, fence));
}

static void once(void)
{
	compute_run(&compute, record(PRIMARY, 0, 1));
}

static void five(void)
{
	compute_run(&compute, record(PRIMARY, 0, 5));
}

static void grid(void)
{
	VkCommandBuffer commands = begin(PRIMARY, 0);
	vkCmdDispatch(commands, 4, 2, 2);
	compute_run(&compute, end(commands));
}

static void indirect(void)
{
	memcpy(sizes.data, (uint32_t[]){ WORKGROUPS, 1, 1, 0, 1, 1 }, 6 * sizeof(uint32_t));
	VkCommandBuffer commands = begin(PRIMARY, 0);
	vkCmdDispatchIndirect(commands, sizes.buffer, 0);
	compute_barrier(commands);
	vkCmdDispatchIndirect(commands, sizes.buffer, 3 * sizeof(uint32_t));
	compute_run(&compute, end(commands));
}

static void base(void)
{
	VkCommandBuffer commands = begin(PRIMARY, 0);
	vkCmdDispatchBase(commands, WORKGROUPS / 2, 0, 0, WORKGROUPS / 2, 1, 1);
	compute_run(&compute, end(commands));
}

static void execute(uint32_t times)
{
	VkCommandBuffer inner = record(VK_COMMAND_BUFFER_LEVEL_SECONDARY, AT_ONCE, 1);
	VkCommandBuffer commands = begin(PRIMARY, 0);
	vkCmdExecuteCommands(commands, times, (VkCommandBuffer[]){ inner, inner });
	compute_run(&compute, end(commands));
}

static void secondary(void)
{
	execute(1);
}

static void secondary_twice(void)
{
	execute(2);
}

static void shared(void)
{
	VkCommandBuffer inner = record(VK_COMMAND_BUFFER_LEVEL_SECONDARY, AT_ONCE, 1), outer[2];
	for (int i = 0; i < 2; i++) {
		outer[i] = begin(PRIMARY, 0);
		vkCmdExecuteCommands(outer[i], 1, &inner);
		end(outer[i]);
	}
	submit(outer, 2, VK_NULL_HANDLE);
	CHECK(vkQueueWaitIdle(compute.queue));
}

/** Three runs of one buffer, none of them waited for: two in one batch, and one in the next. */
static void overlapping(void)
{
	VkCommandBuffer commands = record(PRIMARY, AT_ONCE, 1);
	submit((VkCommandBuffer[]){ commands, commands }, 2, VK_NULL_HANDLE);
	submit(&commands, 1, VK_NULL_HANDLE);
	CHECK(vkDeviceWaitIdle(compute.device));
}

/** A frame loop: the pool is reset as soon as the fence signals. */
static void frames(void)
{
	VkFence fence;
	VkFenceCreateInfo info = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };
	CHECK(vkCreateFence(compute.device, &info, NULL, &fence));
	for (int frame = 0; frame < 20; frame++) {
		VkCommandBuffer commands = record(PRIMARY, 0, 1);
		submit(&commands, 1, fence);
		CHECK(vkWaitForFences(compute.device, 1, &fence, VK_TRUE, UINT64_MAX));
		CHECK(vkResetFences(compute.device, 1, &fence));
		CHECK(vkResetCommandPool(compute.device, compute.commands, 0));
		vkFreeCommandBuffers(compute.device, compute.commands, 1, &commands);
	}
	vkDestroyFence(compute.device, fence, NULL);
}

/** vkQueueSubmit2, waiting for a value that the host signals only afterwards. */
static void timeline(void)
{
	VkSemaphoreTypeCreateInfo type = { VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
					   .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE };
	VkSemaphoreCreateInfo info = { VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type };
	VkSemaphore semaphore;
	CHECK(vkCreateSemaphore(compute.device, &info, NULL, &semaphore));
	VkSemaphoreSubmitInfo wait = { VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO,
				       .semaphore = semaphore, .value = 1,
				       .stageMask = VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT };
	VkSemaphoreSubmitInfo signal = wait;
	signal.value = 2;
	VkCommandBufferSubmitInfo commands = { VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
					       .commandBuffer = record(PRIMARY, 0, 1) };
	VkSubmitInfo2 batch = {
		VK_STRUCTURE_TYPE_SUBMIT_INFO_2, NULL, 0, 1, &wait, 1, &commands, 1, &signal
	};
	CHECK(vkQueueSubmit2(compute.queue, 1, &batch, VK_NULL_HANDLE));
	CHECK(vkSignalSemaphore(compute.device,
				&(VkSemaphoreSignalInfo){ VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO,
							  NULL, semaphore, 1 }));
	CHECK(vkWaitSemaphores(compute.device,
			       &(VkSemaphoreWaitInfo){ VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL,
						       0, 1, &semaphore, &signal.value },
			       UINT64_MAX));
	CHECK(vkQueueWaitIdle(compute.queue));
	vkDestroySemaphore(compute.device, semaphore, NULL);
}

static void *record_apart(void *own)
{
	struct compute *apart = own;
	VkCommandPoolCreateInfo pool = { VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
					 .queueFamilyIndex = apart->family };
	CHECK(vkCreateCommandPool(apart->device, &pool, NULL, &apart->commands));
	VkCommandBuffer commands = compute_begin(apart, PRIMARY, 0, n);
	for (int i = 0; i < 10; i++) {
		vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
		vkCmdDispatch(commands, WORKGROUPS, 1, 1);
		compute_barrier(commands);
	}
	return end(commands);
}

static void threads(void)
{
	struct compute apart[] = { compute, compute, compute };
	pthread_t ids[3];
	VkCommandBuffer buffers[3];
	for (int i = 0; i < 3; i++)
		pthread_create(&ids[i], NULL, record_apart, &apart[i]);
	for (int i = 0; i < 3; i++)
		pthread_join(ids[i], (void **)&buffers[i]);
	submit(buffers, 3, VK_NULL_HANDLE);
	CHECK(vkQueueWaitIdle(compute.queue));
	for (int i = 0; i < 3; i++)
		vkDestroyCommandPool(compute.device, apart[i].commands, NULL);
}

static void named(void)
{
	VkDebugUtilsObjectNameInfoEXT info = { VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
					       NULL, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline,
					       "blur, \"wide\" {}" };
	CHECK(((PFN_vkSetDebugUtilsObjectNameEXT)vkGetInstanceProcAddr(
		compute.instance, "vkSetDebugUtilsObjectNameEXT"))(compute.device, &info));
	once();
}

/** A submission that waits until the event is set. */
static VkEvent hold(uint32_t workgroups)
{
	VkEvent event;
	VkEventCreateInfo info = { .sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO };
	CHECK(vkCreateEvent(compute.device, &info, NULL, &event));
	VkCommandBuffer commands = begin(PRIMARY, 0);
	vkCmdWaitEvents(commands, 1, &event, VK_PIPELINE_STAGE_HOST_BIT,
			VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, NULL, 0, NULL, 0, NULL);
	vkCmdDispatch(commands, workgroups, 1, 1);
	commands = end(commands);
	submit(&commands, 1, VK_NULL_HANDLE);
	return event;
}

static void abandon(void)
{
	hold(WORKGROUPS);
	exit(3);
}

/** One pipeline, pending on two queues at once; and then on the second alone. */
static void two_queues(void)
{
	VkEvent event = hold(WORKGROUPS);
	vkGetDeviceQueue(compute.device, compute.family, 1, &compute.queue);
	for (int i = 0; i < 2; i++) {
		submit((VkCommandBuffer[]){ record(PRIMARY, 0, 1) }, 1, VK_NULL_HANDLE);
		CHECK(vkSetEvent(compute.device, event));
		CHECK(vkDeviceWaitIdle(compute.device));
	}
	vkDestroyEvent(compute.device, event, NULL);
}

/** A small and a large dispatch of one pipeline on two queues, with another pipeline's between. */
static void crossed(void)
{
	VkPipeline bystander = compute_load(&compute, shader_path, "main", NULL);
	VkEvent event = hold(1);
	vkGetDeviceQueue(compute.device, compute.family, 1, &compute.queue);
	VkCommandBuffer commands = begin(PRIMARY, 0);
	for (int i = 0; i < 2; i++) {
		vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
				  i ? pipeline : bystander);
		vkCmdDispatch(commands, i ? WORKGROUPS : 2, 1, 1);
		compute_barrier(commands);
	}
	submit((VkCommandBuffer[]){ end(commands) }, 1, VK_NULL_HANDLE);
	CHECK(vkSetEvent(compute.device, event));
	CHECK(vkDeviceWaitIdle(compute.device));
	vkDestroyEvent(compute.device, event, NULL);
	vkDestroyPipeline(compute.device, bystander, NULL);
}

/** Two dispatches with no barrier between them. The second is empty, so they do not race. */
static void together(void)
{
	VkCommandBuffer commands = begin(PRIMARY, 0);
	vkCmdDispatch(commands, 1, 1, 1);
	vkCmdDispatch(commands, 0, 1, 1);
	compute_run(&compute, end(commands));
}

#define WAY(name)           \
	{                   \
#name, name \
	}
static const struct {
	const char *name;
	void (*run)(void);
} ways[] = { WAY(once),
	     WAY(five),
	     WAY(grid),
	     WAY(indirect),
	     WAY(base),
	     WAY(secondary),
	     WAY(secondary_twice),
	     WAY(overlapping),
	     WAY(frames),
	     WAY(timeline),
	     WAY(threads),
	     WAY(named),
	     WAY(shared),
	     WAY(abandon),
	     WAY(crossed),
	     WAY(together),
	     WAY(two_queues) };

/** In read-only memory, and with the features that lever needs turned off. */
static const VkPhysicalDeviceVulkan12Features features_1_2 = {
	.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
	.timelineSemaphore = VK_TRUE,
	.vulkanMemoryModel = VK_TRUE,
};
static const VkPhysicalDeviceVulkan13Features features_1_3 = {
	VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
	.pNext = (void *)&features_1_2,
	.synchronization2 = VK_TRUE,
	.maintenance4 = VK_TRUE,
};

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;
	uint32_t minor = (uint32_t)strtoul(argv[1], NULL, 10), width = 32;
	char *entry = strchr(argv[2], ':');
	if (entry)
		*entry++ = '\0';
	n = (uint32_t)strtoul(argv[3], NULL, 10);
	compute.instance_extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
	compute.pipeline_flags = minor ? VK_PIPELINE_CREATE_DISPATCH_BASE_BIT : 0;
	compute_choose(&compute, VK_MAKE_API_VERSION(0, 1, minor, 0));
	compute_open(&compute, minor >= 3 ? &features_1_3 : NULL, NULL);
	VkSpecializationInfo constants = { 1, &(VkSpecializationMapEntry){ 7, 0, sizeof(width) },
					   sizeof(width), &width };
	shader_path = argv[2];
	pipeline = compute_load(&compute, shader_path, entry ? entry : "main", &constants);
	data = compute_map(&compute, WORDS * sizeof(uint32_t));
	sizes = compute_map(&compute, 64);
	compute_bind(&compute, 0, data);
	uint32_t *words = data.data;
	for (uint32_t i = 0; i < WORDS; i++)
		words[i] = i * 2654435761u;

	for (int i = 4; i < argc; i++) {
		size_t way = 0;
		while (strcmp(ways[way].name, argv[i]) != 0) {
			if (++way == sizeof(ways) / sizeof(ways[0]))
				return 2;
		}
		ways[way].run();
		uint64_t sum = 0;
		for (uint32_t k = 0; k < WORDS; k++)
			sum = (sum ^ words[k]) * 0x100000001b3;
		printf("%s %016llx\n", argv[i], (unsigned long long)sum);
	}
	vkDestroyPipeline(compute.device, pipeline, NULL);
	compute_unmap(&compute, sizes);
	compute_unmap(&compute, data);
	compute_close(&compute);
	return 0;
}
