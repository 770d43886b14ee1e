/* The program's own barriers, which tell whether the layer's take any overlap away. */
#include "gpu/agents/vulkan/commands.h"

static struct device *note_barrier(VkCommandBuffer handle)
{
	struct device *device = device_of(handle);
	struct commands *commands = handles_find(&device->commands, HANDLE(handle));
	if (commands)
		commands->may_overlap = false;
	return device;
}

static void barrier(VkCommandBuffer handle, VkPipelineStageFlags before, VkPipelineStageFlags after,
		    VkDependencyFlags flags, uint32_t memory_count, const VkMemoryBarrier *memory,
		    uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
		    uint32_t image_count, const VkImageMemoryBarrier *images)
{
	note_barrier(handle)->CmdPipelineBarrier(handle, before, after, flags, memory_count, memory,
						 buffer_count, buffers, image_count, images);
}

static void barrier2(VkCommandBuffer handle, const VkDependencyInfo *info)
{
	note_barrier(handle)->CmdPipelineBarrier2(handle, info);
}

const struct hook_entry barrier_hooks[] = {
	HOOK(CmdPipelineBarrier, barrier),
	HOOK(CmdPipelineBarrier2, barrier2),
	HOOK(CmdPipelineBarrier2KHR, barrier2),
	{ 0 },
};
