#include "gpu/agents/vulkan/device.h"

#include "gpu/agents/vulkan/commands.h"
#include "gpu/agents/vulkan/features.h"
#include "gpu/agents/vulkan/twins.h"

#include <stdio.h>
#include <unistd.h>

#define EXIT_PATIENCE_NS (200 * NS_PER_MS)

static struct handles devices;

struct device *device_of(const void *handle)
{
	return handles_find(&devices, dispatch_key(handle));
}

void device_barrier(const struct device *device, VkCommandBuffer commands,
		    VkPipelineStageFlags before, VkAccessFlags wrote, VkPipelineStageFlags after,
		    VkAccessFlags uses)
{
	VkMemoryBarrier barrier = { VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, wrote, uses };
	device->CmdPipelineBarrier(commands, before, after, 0, 1, &barrier, 0, NULL, 0, NULL);
}

/** exit() may have interrupted the holder, or this may be a child whose holder is not here. */
static bool lock_at_exit(pthread_mutex_t *lock)
{
	for (int64_t waited = 0; waited < EXIT_PATIENCE_NS; waited += NS_PER_MS) {
		if (pthread_mutex_trylock(lock) == 0)
			return true;
		lvr_sleep(NS_PER_MS);
	}
	return false;
}

static void finish(struct entry *entry, void *step)
{
	struct device *device = (struct device *)entry;
	if (device->pid == getpid() && lock_at_exit(&device->lock)) {
		(*(void (**)(struct device *))step)(device);
		pthread_mutex_unlock(&device->lock);
	}
}

static void finish_all(void (*step)(struct device *))
{
	if (!lock_at_exit(&devices.lock))
		return;
	pthread_mutex_unlock(&devices.lock);
	handles_visit(&devices, finish, &step);
	misses_flush();
}

/** For programs that do not destroy their device. Its driver's own handlers come later. */
static void collect_at_exit(void)
{
	finish_all(flights_collect);
}

/** Later still, since the program's static destructors may yet wait for the device. */
__attribute__((destructor)) static void abandon_at_exit(void)
{
	finish_all(flights_abandon);
}

static PFN_vkVoidFunction find_call(const struct device *device, const char *name)
{
	static const char *const endings[] = { "KHR", "", "EXT" };
	PFN_vkVoidFunction found = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(endings) && !found; i++) {
		char full[64];
		snprintf(full, sizeof(full), "vk%s%s", name, endings[i]);
		found = device->find(device->handle, full);
	}
	return found;
}

static void describe_families(struct device *device, const struct instance *instance,
			      VkPhysicalDevice physical, const VkDeviceCreateInfo *info)
{
	VkQueueFamilyProperties families[FAMILIES_MAX];
	uint32_t count = FAMILIES_MAX;
	instance->GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
	for (uint32_t family = 0; family < count; family++) {
		uint32_t used = 0;
		for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
			const VkDeviceQueueCreateInfo *queues = &info->pQueueCreateInfos[i];
			used += queues->queueFamilyIndex == family ? queues->queueCount : 0;
		}
		// Other queues cannot reset queries, or copy their results.
		if (!used ||
		    !(families[family].queueFlags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT)))
			continue;
		device->compute_queues += used;
		device->used_families[device->used_family_count++] = family;
		device->timestamp_bits[family] = families[family].timestampValidBits;
	}
}

static bool is_watched(const struct device *device, const VkDeviceCreateInfo *info)
{
	const VkDeviceGroupDeviceCreateInfo *group =
		chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
	if (group && group->physicalDeviceCount > 1) {
		note_once("Vulkan: %s is used in a group of devices, whose work is not timed",
			  device->properties.deviceName);
		return false;
	}
	return lever_is_recording();
}

static VkLayerDeviceCreateInfo *loader_link(const VkDeviceCreateInfo *info,
					    VkLayerFunction function)
{
	const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
	VkLayerDeviceCreateInfo *link = chain_find(info->pNext, type);
	while (link && link->function != function)
		link = chain_find(link->pNext, type);
	return link;
}

static VkResult create_below(struct device *device, const struct instance *instance,
			     VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			     const VkAllocationCallbacks *allocator)
{
	VkLayerDeviceCreateInfo *link = loader_link(info, VK_LAYER_LINK_INFO);
	VkLayerDeviceLink *below = link->u.pLayerInfo;
	PFN_vkCreateDevice create = (PFN_vkCreateDevice)below->pfnNextGetInstanceProcAddr(
		instance->handle, "vkCreateDevice");
	device->find = below->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = below->pNext;
	VkDevice loaders = device->handle;
	if (!is_watched(device, info))
		return create(physical, info, allocator, &device->handle);

	describe_families(device, instance, physical, info);
	struct request request;
	features_request(device, instance, physical, info, &request);
	VkResult result = create(physical, &request.info, allocator, &device->handle);
	features_request_deinit(&request);
	if (result == VK_SUCCESS || !(device->calibrated || device->buffer_limit))
		return result;

	device->calibrated = false;
	device->buffer_limit = 0;
	device->handle = loaders;
	link->u.pLayerInfo = below->pNext;
	result = create(physical, info, allocator, &device->handle);
	if (result == VK_SUCCESS)
		note_once("Vulkan: %s refused the features that lever adds, so its shaders are not "
			  "instrumented",
			  device->properties.deviceName);
	return result;
}

VkResult device_create(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
		       const VkAllocationCallbacks *allocator, VkDevice *ret)
{
	static uint32_t created;
	KEEP_ERRNO();
	const struct instance *instance = instance_of(physical);
	const VkLayerDeviceCreateInfo *callback = loader_link(info, VK_LOADER_DATA_CALLBACK);
	if (!instance || !callback || !loader_link(info, VK_LAYER_LINK_INFO))
		return VK_ERROR_INITIALIZATION_FAILED;
	struct device *device = calloc(1, sizeof(*device));
	if (!device)
		return VK_ERROR_OUT_OF_HOST_MEMORY;
	device->handle = *ret; // The loader hands its own object down in this.
	device->adopt = callback->u.pfnSetDeviceLoaderData;
	instance->GetPhysicalDeviceProperties(physical, &device->properties);
	instance->GetPhysicalDeviceMemoryProperties(physical, &device->memory);
	VkResult result = create_below(device, instance, physical, info, allocator);
	if (result != VK_SUCCESS) {
		free(device);
		return result;
	}

#define FIND(name) device->name = (PFN_vk##name)find_call(device, #name);
	DEVICE_CALLS(FIND)
	if (!device->SetDebugUtilsObjectNameEXT)
		device->SetDebugUtilsObjectNameEXT =
			(PFN_vkSetDebugUtilsObjectNameEXT)instance->find(
				instance->handle, "vkSetDebugUtilsObjectNameEXT");
	device->calibrated &= device->GetCalibratedTimestampsEXT != NULL;
	device->buffer_limit = device->GetBufferDeviceAddress ? device->buffer_limit : 0;
	device->pid = getpid();
	device->number = FETCH_ADD(&created, 1);
	handles_add(&devices, &device->entry, dispatch_key(device->handle));
	// For each device, so as to run before whatever its driver has just registered.
	atexit(collect_at_exit);
	*ret = device->handle;
	return result;
}

static void destroy_queue(struct entry *entry, void *device)
{
	flights_destroy(device, (struct queue *)entry);
	free(entry);
}

static void destroy_device(VkDevice handle, const VkAllocationCallbacks *allocator)
{
	KEEP_ERRNO();
	struct device *device = handle ? device_of(handle) : NULL;
	if (!device)
		return;
	// The program's work is done, but the fences of ours that follow it may not be.
	device->DeviceWaitIdle(handle);
	handles_take(&devices, device->entry.key);
	flights_collect(device);
	flights_abandon(device);
	misses_flush();
	handles_deinit(&device->queues, destroy_queue, device);
	commands_destroy_all(device);
	twins_give_retired(device, UINT64_MAX);
	shaders_destroy_all(device);
	heaps_destroy(device);
	device->DestroyDevice(handle, allocator);
	free(device);
}

static void add_queue(struct device *device, VkQueue handle, uint32_t family, uint32_t index)
{
	pthread_mutex_lock(&device->lock);
	bool is_new = handle && !handles_find(&device->queues, HANDLE(handle));
	struct queue *queue = is_new ? calloc(1, sizeof(*queue)) : NULL;
	if (queue) {
		*queue = (struct queue){ .handle = handle,
					 .family = family,
					 .index = index,
					 .number = device->queue_count++ };
		handles_add(&device->queues, &queue->entry, HANDLE(handle));
	}
	pthread_mutex_unlock(&device->lock);
}

static void get_queue(VkDevice handle, uint32_t family, uint32_t index, VkQueue *ret)
{
	struct device *device = device_of(handle);
	device->GetDeviceQueue(handle, family, index, ret);
	add_queue(device, *ret, family, index);
}

static void get_queue2(VkDevice handle, const VkDeviceQueueInfo2 *info, VkQueue *ret)
{
	struct device *device = device_of(handle);
	device->GetDeviceQueue2(handle, info, ret);
	add_queue(device, *ret, info->queueFamilyIndex, info->queueIndex);
}

const struct hook_entry device_hooks[] = {
	HOOK(DestroyDevice, destroy_device),
	HOOK(GetDeviceQueue, get_queue),
	HOOK(GetDeviceQueue2, get_queue2),
	{ 0 },
};
