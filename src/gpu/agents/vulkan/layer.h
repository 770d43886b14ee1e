/*
 * The Vulkan layer of `lever record --vulkan`.
 *
 * Each dispatch waits for earlier work, and gets a timestamp on either side. Each batch gets two
 * command buffers of ours: the last copies the timestamps and ticks to the host and then sets a
 * flag, all before the program's own fence signals. So results are read with no call to the driver,
 * which is safe even at exit.
 *
 * With --shader-clock, a compute pipeline gets an instrumented twin, which is bound for the length
 * of a dispatch. Whatever fails, the program's own pipeline is still there to run.
 */
#ifndef LEVER_GPU_AGENTS_VULKAN_LAYER_H
#define LEVER_GPU_AGENTS_VULKAN_LAYER_H

#define VK_NO_PROTOTYPES
#include "gpu/agents/vulkan/handles.h"
#include "runtime/agent.h"

#include <stdlib.h>
#include <vulkan/vk_layer.h>

#define INSTANCE_CALLS(X)                         \
	X(DestroyInstance)                        \
	X(EnumerateDeviceExtensionProperties)     \
	X(GetPhysicalDeviceMemoryProperties)      \
	X(GetPhysicalDeviceProperties)            \
	X(GetPhysicalDeviceQueueFamilyProperties) \
	X(GetPhysicalDeviceFeatures2)             \
	X(GetPhysicalDeviceProperties2)           \
	X(GetPhysicalDeviceCalibrateableTimeDomainsEXT)

#define NEXT_CALL(name) PFN_vk##name name;

struct instance {
	struct entry entry;
	VkInstance handle;
	PFN_vkGetInstanceProcAddr find;
	uint32_t version;
	INSTANCE_CALLS(NEXT_CALL)
};

/** A dispatchable handle starts with a pointer that it shares with its instance or device. */
static inline uint64_t dispatch_key(const void *handle)
{
	return HANDLE(*(void *const *)handle);
}

struct instance *instance_of(const void *handle);

/** The first structure of a type in a pNext chain, or NULL. */
void *chain_find(const void *chain, VkStructureType type);

/** A warning for the trace, given once. */
void note_once(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/** What goes unmeasured. Each kind is one warning, with its count. */
enum miss {
	MISS_BATCH,
	MISS_DISPATCH,
	MISS_REPEATED,
	MISS_UNFINISHED,
	MISS_TICKS_NO_ROOM,
	MISS_TICKS_CLASHED,
	MISS_OVERLAP,
	MISS_KINDS,
};

void miss_count(enum miss kind, uint64_t count);
void misses_flush(void);

/** Each file lists the calls that it takes over, ending with a blank one. */
struct hook_entry {
	const char *name;
	PFN_vkVoidFunction function;
};

#define HOOK(name, function)                                             \
	{                                                                \
		"vk" #name, (PFN_vkVoidFunction)(PFN_vk##name)(function) \
	}

extern const struct hook_entry device_hooks[], shader_hooks[], command_hooks[], barrier_hooks[],
	submit_hooks[];

#endif
