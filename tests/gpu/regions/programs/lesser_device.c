/*
 * A Vulkan layer that makes the device below it look like another. It hides the extensions named
 * in HIDE, offers but refuses those in REFUSE, and with AMD set, reports that vendor.
 * It also has a second name for the one queue. With CROSSED set, a twin's first buffer is the one
 * that it keeps finding, as when another queue writes its control block. With OVERLAP set, it
 * prints a line for each dispatch that a GPU could run beside the one before. One instance and one
 * device at a time.
 */
#define VK_NO_PROTOTYPES
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vk_layer.h>

static VkInstance instance;
static VkQueue queue;
static PFN_vkQueueSubmit submit_below;
static PFN_vkGetInstanceProcAddr below;
static PFN_vkGetDeviceProcAddr below_device;
static PFN_vkEnumerateDeviceExtensionProperties list_below;
static PFN_vkGetPhysicalDeviceProperties describe_below;

static int is_hidden(const char *name)
{
	const char *hidden = getenv("HIDE");
	return hidden && strstr(hidden, name);
}

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *ret)
{
	VkLayerInstanceCreateInfo *link = (void *)info->pNext;
	while (link->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO ||
	       link->function != VK_LAYER_LINK_INFO)
		link = (void *)link->pNext;
	below = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	VkResult result =
		((PFN_vkCreateInstance)below(NULL, "vkCreateInstance"))(info, allocator, ret);
	if (result != VK_SUCCESS)
		return result;
	instance = *ret;
	list_below = (PFN_vkEnumerateDeviceExtensionProperties)below(
		instance, "vkEnumerateDeviceExtensionProperties");
	describe_below =
		(PFN_vkGetPhysicalDeviceProperties)below(instance, "vkGetPhysicalDeviceProperties");
	return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkDevice *ret)
{
	VkLayerDeviceCreateInfo *link = (void *)info->pNext;
	while (link->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO ||
	       link->function != VK_LAYER_LINK_INFO)
		link = (void *)link->pNext;
	below_device = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
		const char *refused = getenv("REFUSE"), *name = info->ppEnabledExtensionNames[i];
		if (is_hidden(name) || (refused && strstr(refused, name)))
			return VK_ERROR_EXTENSION_NOT_PRESENT;
	}
	return ((PFN_vkCreateDevice)below(instance, "vkCreateDevice"))(physical, info, allocator,
								       ret);
}

static VkResult list_extensions(VkPhysicalDevice physical, const char *layer, uint32_t *count,
				VkExtensionProperties *ret)
{
	VkResult result = list_below(physical, layer, count, ret);
	for (uint32_t i = 0; ret && i < *count;) {
		if (is_hidden(ret[i].extensionName))
			ret[i] = ret[--*count];
		else
			i++;
	}
	return result;
}

static void describe(VkPhysicalDevice physical, VkPhysicalDeviceProperties *ret)
{
	describe_below(physical, ret);
	strcpy(ret->deviceName, "Lesser"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
	ret->vendorID = getenv("AMD") ? 0x1002 : ret->vendorID;
}

static void get_queue(VkDevice device, uint32_t family, uint32_t index, VkQueue *ret)
{
	static void *second; // The loader puts its pointer here.
	((PFN_vkGetDeviceQueue)below_device(device, "vkGetDeviceQueue"))(device, family, 0, &queue);
	submit_below = (PFN_vkQueueSubmit)below_device(device, "vkQueueSubmit");
	*ret = index ? (VkQueue)(void *)&second : queue;
}

static VkResult submit(VkQueue either, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
	(void)either;
	return submit_below(queue, count, batches, fence);
}

static PFN_vkCmdUpdateBuffer update_below;
static PFN_vkCmdDispatch dispatch_below;
static PFN_vkCmdPipelineBarrier barrier_below;
static int is_dispatching;

static void update(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset,
		   VkDeviceSize size, const void *data)
{
	static uint64_t first_address;
	uint64_t control[4];
	if (size == sizeof(control) && offset == 0) {
		data = memcpy(control, data, size);
		control[0] = first_address = first_address ? first_address : control[0];
	}
	update_below(commands, buffer, offset, size, data);
}

static void dispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
	if (is_dispatching++)
		puts("two dispatches overlap");
	dispatch_below(commands, x, y, z);
}

static void barrier(VkCommandBuffer commands, VkPipelineStageFlags before,
		    VkPipelineStageFlags after, VkDependencyFlags flags, uint32_t memory_count,
		    const VkMemoryBarrier *memory, uint32_t buffer_count,
		    const VkBufferMemoryBarrier *buffers, uint32_t image_count,
		    const VkImageMemoryBarrier *images)
{
	if (before & (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT) &&
	    after & VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT)
		is_dispatching = 0;
	barrier_below(commands, before, after, flags, memory_count, memory, buffer_count, buffers,
		      image_count, images);
}

static PFN_vkVoidFunction find_for_device(VkDevice device, const char *name)
{
	if (getenv("CROSSED") && strcmp(name, "vkCmdUpdateBuffer") == 0) {
		update_below = (PFN_vkCmdUpdateBuffer)below_device(device, name);
		return (PFN_vkVoidFunction)update;
	}
	if (getenv("OVERLAP") && strcmp(name, "vkCmdDispatch") == 0) {
		dispatch_below = (PFN_vkCmdDispatch)below_device(device, name);
		return (PFN_vkVoidFunction)dispatch;
	}
	if (getenv("OVERLAP") && strcmp(name, "vkCmdPipelineBarrier") == 0) {
		barrier_below = (PFN_vkCmdPipelineBarrier)below_device(device, name);
		return (PFN_vkVoidFunction)barrier;
	}
	return strcmp(name, "vkGetDeviceProcAddr") == 0 ? (PFN_vkVoidFunction)find_for_device :
	       strcmp(name, "vkGetDeviceQueue") == 0	? (PFN_vkVoidFunction)get_queue :
	       strcmp(name, "vkQueueSubmit") == 0	? (PFN_vkVoidFunction)submit :
							  below_device(device, name);
}

static PFN_vkVoidFunction find_for_instance(VkInstance handle, const char *name)
{
	static const struct {
		const char *name;
		PFN_vkVoidFunction function;
	} own[] = {
		{ "vkGetInstanceProcAddr", (PFN_vkVoidFunction)find_for_instance },
		{ "vkCreateInstance", (PFN_vkVoidFunction)create_instance },
		{ "vkCreateDevice", (PFN_vkVoidFunction)create_device },
		{ "vkEnumerateDeviceExtensionProperties", (PFN_vkVoidFunction)list_extensions },
		{ "vkGetPhysicalDeviceProperties", (PFN_vkVoidFunction)describe },
	};
	for (size_t i = 0; i < sizeof(own) / sizeof(own[0]); i++) {
		if (strcmp(own[i].name, name) == 0)
			return own[i].function;
	}
	return below ? below(handle, name) : NULL;
}

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
	pVersionStruct->loaderLayerInterfaceVersion = 2;
	pVersionStruct->pfnGetInstanceProcAddr = find_for_instance;
	pVersionStruct->pfnGetDeviceProcAddr = find_for_device;
	pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
