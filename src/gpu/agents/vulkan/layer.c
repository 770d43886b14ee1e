/* What the loader sees, and instances. */
#include "gpu/agents/vulkan/device.h"

#include <stdarg.h>
#include <stdio.h>

static struct handles instances;
static uint64_t misses[MISS_KINDS];

struct instance *instance_of(const void *handle)
{
	return handles_find(&instances, dispatch_key(handle));
}

void *chain_find(const void *chain, VkStructureType type)
{
	VkBaseOutStructure *link = (VkBaseOutStructure *)chain;
	while (link && link->sType != type)
		link = link->pNext;
	return link;
}

void note_once(const char *pattern, ...)
{
	char text[800];
	va_list args;
	va_start(args, pattern);
	vsnprintf(text, sizeof(text), pattern, args);
	va_end(args);
	// In a note, these would stand for its count.
	for (char *brace = text; (brace = strpbrk(brace, "{}"));)
		*brace = *brace == '{' ? '(' : ')';
	lever_private_note(text, 0);
}

void miss_count(enum miss kind, uint64_t count)
{
	FETCH_ADD(&misses[kind], count);
}

void misses_flush(void)
{
	static const char *const texts[MISS_KINDS] = {
		[MISS_BATCH] = "Vulkan: no device time for {} submission{s}, for a queue without "
			       "timestamps, protected or multi-device work, or lack of memory",
		[MISS_DISPATCH] =
			"Vulkan: no device time for {} dispatch call{s}, for a simultaneous-use command "
			"buffer on a device with several queues, a queue without timestamps, "
			"protected work, or lack of memory",
		[MISS_REPEATED] = "Vulkan: no time for {} dispatch call{s} in a secondary command "
				  "buffer that its primary ran again; only the last run is timed",
		[MISS_UNFINISHED] =
			"Vulkan: no time for {} submission{s} that had not finished when "
			"the program ended or its device was lost",
		[MISS_TICKS_NO_ROOM] = "Vulkan: no ticks for {} dispatch call{s}, for lack of "
				       "memory; lower --shader-buffer",
		[MISS_TICKS_CLASHED] =
			"Vulkan: no ticks for {} dispatch call{s} of a pipeline that "
			"was pending on two queues at once",
		[MISS_OVERLAP] =
			"Vulkan: lever put a barrier before {} dispatch call{s} that had none, "
			"to time each alone; unrecorded, the work may overlap and end sooner",
	};
	for (size_t i = 0; i < MISS_KINDS; i++) {
		uint64_t count = __atomic_exchange_n(&misses[i], 0, __ATOMIC_RELAXED);
		if (count)
			lever_private_note(texts[i], count);
	}
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *ret)
{
	const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO;
	VkLayerInstanceCreateInfo *link = chain_find(info->pNext, type);
	while (link && link->function != VK_LAYER_LINK_INFO)
		link = chain_find(link->pNext, type);
	struct instance *instance = link ? calloc(1, sizeof(*instance)) : NULL;
	if (!instance)
		return link ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_INITIALIZATION_FAILED;
	instance->find = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;

	// Subgroups, and asking about features, take Vulkan 1.1. What was valid in 1.0 still is.
	VkApplicationInfo application = { .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO };
	if (info->pApplicationInfo)
		application = *info->pApplicationInfo;
	application.apiVersion = GREATER(application.apiVersion, VK_API_VERSION_1_1);
	VkInstanceCreateInfo raised = *info;
	raised.pApplicationInfo = &application;

	VkResult result = ((PFN_vkCreateInstance)instance->find(NULL, "vkCreateInstance"))(
		&raised, allocator, ret);
	if (result != VK_SUCCESS) {
		free(instance);
		return result;
	}
	instance->handle = *ret;
	instance->version = application.apiVersion;
#define FIND(name) instance->name = (PFN_vk##name)instance->find(*ret, "vk" #name);
	INSTANCE_CALLS(FIND)
	handles_add(&instances, &instance->entry, dispatch_key(*ret));
	return result;
}

static void destroy_instance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
	struct instance *instance = handle ? handles_take(&instances, dispatch_key(handle)) : NULL;
	if (instance)
		instance->DestroyInstance(handle, allocator);
	free(instance);
}

static PFN_vkVoidFunction find_hook(const struct hook_entry *hooks, const char *name)
{
	while (hooks->name && strcmp(hooks->name, name) != 0)
		hooks++;
	return hooks->function;
}

/** A call that the rest of the chain lacks stays absent. */
static PFN_vkVoidFunction hook_or(PFN_vkVoidFunction next, const char *name)
{
	const struct hook_entry *const lists[] = { device_hooks, shader_hooks, command_hooks,
						   barrier_hooks, submit_hooks };
	for (size_t i = 0; next && i < ARRAY_SIZE(lists); i++) {
		if (find_hook(lists[i], name))
			return find_hook(lists[i], name);
	}
	return next;
}

static PFN_vkVoidFunction find_for_device(VkDevice handle, const char *name)
{
	if (strcmp(name, "vkGetDeviceProcAddr") == 0)
		return (PFN_vkVoidFunction)find_for_device;
	struct device *device = handle ? device_of(handle) : NULL;
	return device ? hook_or(device->find(handle, name), name) : NULL;
}

static PFN_vkVoidFunction find_for_instance(VkInstance handle, const char *name)
{
	static const struct hook_entry own[] = {
		HOOK(GetInstanceProcAddr, find_for_instance),
		HOOK(GetDeviceProcAddr, find_for_device),
		HOOK(CreateInstance, create_instance),
		HOOK(DestroyInstance, destroy_instance),
		HOOK(CreateDevice, device_create),
		{ 0 },
	};
	if (find_hook(own, name))
		return find_hook(own, name);
	struct instance *instance = handle ? instance_of(handle) : NULL;
	return instance ? hook_or(instance->find(handle, name), name) : NULL;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
LEVER_API VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
	if (interface->loaderLayerInterfaceVersion < 2)
		return VK_ERROR_INITIALIZATION_FAILED;
	interface->loaderLayerInterfaceVersion = 2;
	interface->pfnGetInstanceProcAddr = find_for_instance;
	interface->pfnGetDeviceProcAddr = find_for_device;
	interface->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
