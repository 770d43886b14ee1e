/* What the layer knows of a device and its queues. */
#ifndef LEVER_GPU_AGENTS_VULKAN_DEVICE_H
#define LEVER_GPU_AGENTS_VULKAN_DEVICE_H

#include "gpu/agents/vulkan/heap.h"

#define FAMILIES_MAX 32

/** Of VK_EXT_shader_object, which may be newer than the headers. */
typedef void (*PFN_vkCmdBindShaders)(VkCommandBuffer commands, uint32_t count,
				     const VkShaderStageFlagBits *stages, const void *shaders);

/** Each is sought with KHR after its name, then without, then with EXT. */
#define DEVICE_CALLS(X)                \
	X(AllocateCommandBuffers)      \
	X(AllocateMemory)              \
	X(BeginCommandBuffer)          \
	X(BindBufferMemory)            \
	X(CmdBindPipeline)             \
	X(CmdBindShaders)              \
	X(CmdCopyBuffer)               \
	X(CmdCopyQueryPoolResults)     \
	X(CmdDispatch)                 \
	X(CmdDispatchBase)             \
	X(CmdDispatchIndirect)         \
	X(CmdExecuteCommands)          \
	X(CmdFillBuffer)               \
	X(CmdPipelineBarrier)          \
	X(CmdPipelineBarrier2)         \
	X(CmdResetQueryPool)           \
	X(CmdUpdateBuffer)             \
	X(CmdWriteTimestamp)           \
	X(CreateBuffer)                \
	X(CreateCommandPool)           \
	X(CreateComputePipelines)      \
	X(CreateFence)                 \
	X(CreateQueryPool)             \
	X(CreateShaderModule)          \
	X(DestroyBuffer)               \
	X(DestroyCommandPool)          \
	X(DestroyDevice)               \
	X(DestroyFence)                \
	X(DestroyPipeline)             \
	X(DestroyQueryPool)            \
	X(DestroyShaderModule)         \
	X(DeviceWaitIdle)              \
	X(EndCommandBuffer)            \
	X(FreeCommandBuffers)          \
	X(FreeMemory)                  \
	X(GetBufferDeviceAddress)      \
	X(GetBufferMemoryRequirements) \
	X(GetCalibratedTimestampsEXT)  \
	X(GetDeviceQueue)              \
	X(GetDeviceQueue2)             \
	X(GetFenceStatus)              \
	X(MapMemory)                   \
	X(QueueSubmit)                 \
	X(QueueSubmit2)                \
	X(QueueWaitIdle)               \
	X(ResetFences)                 \
	X(SetDebugUtilsObjectNameEXT)  \
	X(WaitForFences)               \
	X(WaitSemaphores)

/** A device's timestamp, and CLOCK_MONOTONIC at that moment. */
struct anchor {
	uint64_t ticks;
	int64_t ns;
};

struct queue {
	struct entry entry;
	VkQueue handle;
	uint32_t family, index, number; // The last is among the device's queues.
	VkCommandPool pool;
	struct flight *oldest, *newest, *spare;
	struct anchor guess; // Where the device cannot be calibrated.
};

struct device {
	struct entry entry;
	VkDevice handle;
	PFN_vkGetDeviceProcAddr find;
	PFN_vkSetDeviceLoaderData adopt;
	DEVICE_CALLS(NEXT_CALL)

	uint32_t number;
	pid_t pid;
	VkPhysicalDeviceProperties properties;
	VkPhysicalDeviceMemoryProperties memory;
	uint32_t timestamp_bits[FAMILIES_MAX]; // 0 if the family's work cannot be timed.
	uint32_t used_families[FAMILIES_MAX], used_family_count;
	uint32_t compute_queues; // Those for graphics too.
	bool calibrated;
	bool steady; // Shaders read the device's clock, and not the subgroup's.
	uint32_t least_subgroup;
	uint64_t buffer_limit; // The bytes of one dispatch's ticks; 0 if shaders are left alone.

	struct handles queues, modules, pipelines, pools, commands;

	// It is taken before any map's, and is never held in a call that may wait.
	pthread_mutex_t lock;
	struct heap_chunk *heaps[HEAP_KINDS];
	struct shader *shaders;
	struct handles names; // Shaders, by the hash of the name that their module gave them.
	uint32_t queue_count;
	uint64_t flight_count;
	struct retired *retired; // See twins.h.
	struct anchor anchor;
};

/** Of a VkDevice, a VkQueue or a VkCommandBuffer. */
struct device *device_of(const void *handle);

VkResult device_create(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
		       const VkAllocationCallbacks *allocator, VkDevice *ret);

static inline uint32_t device_timestamp_bits(const struct device *device, uint32_t family)
{
	return family < FAMILIES_MAX ? device->timestamp_bits[family] : 0;
}

/** A global memory barrier. */
void device_barrier(const struct device *device, VkCommandBuffer commands,
		    VkPipelineStageFlags before, VkAccessFlags wrote, VkPipelineStageFlags after,
		    VkAccessFlags uses);

#endif
