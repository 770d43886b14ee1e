#include "gpu/agents/vulkan/features.h"

#include "format/kernel_ticks.h"

#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#define EXTENSIONS_ADDED_MAX 3
#define VENDOR_AMD 0x1002
#define PAGE_LEAST 4096

#define TYPE_CLOCK VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR
#define TYPE_ADDRESSES VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES
#define TYPE_MODEL VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_MEMORY_MODEL_FEATURES
#define TYPE_VULKAN_1_2 VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES

/** Room for any structure that extends VkDeviceCreateInfo: four times the largest. */
struct chain_copy {
	union {
		VkBaseOutStructure base;
		char bytes[4 * sizeof(VkPhysicalDeviceFeatures2)];
	};
};

struct survey {
	const struct instance *instance;
	VkPhysicalDevice physical;
	uint32_t version;
	VkExtensionProperties *extensions;
	uint32_t extension_count;
};

static bool offers(const struct survey *survey, const char *name)
{
	for (uint32_t i = 0; i < survey->extension_count; i++) {
		if (strcmp(survey->extensions[i].extensionName, name) == 0)
			return true;
	}
	return false;
}

static bool asks_for(const VkDeviceCreateInfo *info, const char *name)
{
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++) {
		if (strcmp(info->ppEnabledExtensionNames[i], name) == 0)
			return true;
	}
	return false;
}

static void add_extension(struct request *request, const char *name)
{
	if (!asks_for(&request->info, name))
		request->extensions[request->info.enabledExtensionCount++] = name;
}

static bool can_calibrate(const struct survey *survey)
{
	VkTimeDomainEXT domains[16];
	uint32_t count = ARRAY_SIZE(domains), found = 0;
	if (!offers(survey, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME) ||
	    !survey->instance->GetPhysicalDeviceCalibrateableTimeDomainsEXT ||
	    survey->instance->GetPhysicalDeviceCalibrateableTimeDomainsEXT(survey->physical, &count,
									   domains) < VK_SUCCESS)
		return false;
	for (uint32_t i = 0; i < count; i++)
		found += domains[i] == VK_TIME_DOMAIN_DEVICE_EXT ||
			 domains[i] == VK_TIME_DOMAIN_CLOCK_MONOTONIC_EXT;
	return found == 2;
}

/** A structure's size is unknown here, so the kernel copies more: it stops where memory does. */
static bool copy_structure(struct chain_copy *to, const void *from)
{
	size_t near = LESSER(sizeof(*to), PAGE_LEAST - (uintptr_t)from % PAGE_LEAST);
	struct iovec local = { to, sizeof(*to) };
	struct iovec remote[] = { { (void *)from, near },
				  { (char *)from + near, sizeof(*to) - near } };
	return syscall(SYS_process_vm_readv, getpid(), &local, 1, remote, 2, 0) >= (long)near;
}

/** The program's chain may be in read-only memory, so a change needs a copy of it. */
static bool own_chain(struct request *request)
{
	size_t count = 0;
	for (const VkBaseInStructure *link = request->info.pNext; link; link = link->pNext)
		count++;
	request->copies = calloc(count + 1, sizeof(*request->copies));
	const VkBaseInStructure *link = request->info.pNext;
	for (size_t i = 0; i < count; i++, link = link->pNext) {
		if (!request->copies || !copy_structure(&request->copies[i], link))
			return false;
		request->copies[i].base.pNext = link->pNext ? &request->copies[i + 1].base : NULL;
	}
	request->info.pNext = count ? request->copies : NULL;
	return true;
}

static void *add_structure(struct request *request, void *blank, VkStructureType type)
{
	*(VkBaseOutStructure *)blank = (VkBaseOutStructure){ type, (void *)request->info.pNext };
	request->info.pNext = blank;
	return blank;
}

/** With that model on, an atomic operation in a shader of the older one needs the device's scope.
 */
static bool asks_for_memory_model(const VkDeviceCreateInfo *info)
{
	const VkPhysicalDeviceVulkan12Features *all = chain_find(info->pNext, TYPE_VULKAN_1_2);
	const VkPhysicalDeviceVulkanMemoryModelFeatures *model =
		chain_find(info->pNext, TYPE_MODEL);
	return (all && all->vulkanMemoryModel) || (model && model->vulkanMemoryModel);
}

static bool enable_features(struct request *request, bool steady)
{
	const void *chain = request->info.pNext;
	if ((chain_find(chain, TYPE_CLOCK) || chain_find(chain, TYPE_ADDRESSES) ||
	     chain_find(chain, TYPE_MODEL) || chain_find(chain, TYPE_VULKAN_1_2)) &&
	    !own_chain(request))
		return false;
	chain = request->info.pNext;

	VkPhysicalDeviceShaderClockFeaturesKHR *clock = chain_find(chain, TYPE_CLOCK);
	clock = clock ? clock : add_structure(request, &request->clock, TYPE_CLOCK);
	*(steady ? &clock->shaderDeviceClock : &clock->shaderSubgroupClock) = VK_TRUE;

	VkPhysicalDeviceVulkan12Features *all = chain_find(chain, TYPE_VULKAN_1_2);
	VkPhysicalDeviceBufferDeviceAddressFeatures *addresses = chain_find(chain, TYPE_ADDRESSES);
	if (!all && !addresses)
		addresses = add_structure(request, &request->addresses, TYPE_ADDRESSES);
	*(all ? &all->bufferDeviceAddress : &addresses->bufferDeviceAddress) = VK_TRUE;

	VkPhysicalDeviceVulkanMemoryModelFeatures *model = chain_find(chain, TYPE_MODEL);
	if (all)
		all->vulkanMemoryModelDeviceScope |= all->vulkanMemoryModel;
	else if (model)
		model->vulkanMemoryModelDeviceScope |= model->vulkanMemoryModel;
	return true;
}

static bool has_subgroups(struct device *device, const struct survey *survey)
{
	const VkSubgroupFeatureFlags wanted = VK_SUBGROUP_FEATURE_BASIC_BIT |
					      VK_SUBGROUP_FEATURE_BALLOT_BIT |
					      VK_SUBGROUP_FEATURE_ARITHMETIC_BIT;
	VkPhysicalDeviceSubgroupSizeControlProperties sizes = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES
	};
	VkPhysicalDeviceSubgroupProperties subgroups = {
		VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
		.pNext = offers(survey, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME) ? &sizes : NULL
	};
	VkPhysicalDeviceProperties2 properties = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
						   .pNext = &subgroups };
	survey->instance->GetPhysicalDeviceProperties2(survey->physical, &properties);
	device->least_subgroup =
		sizes.minSubgroupSize ? sizes.minSubgroupSize : subgroups.subgroupSize;
	return device->least_subgroup && subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT &&
	       (subgroups.supportedOperations & wanted) == wanted;
}

/** Returns NULL, or what stands in the way. */
static const char *add_shader_clock(struct device *device, const struct survey *survey,
				    struct request *request)
{
	const char *addressing = VK_KHR_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME;
	if (!offers(survey, VK_KHR_SHADER_CLOCK_EXTENSION_NAME))
		return "has no shader clock (VK_KHR_shader_clock)";
	if (survey->version < VK_API_VERSION_1_1)
		return "has only Vulkan 1.0";
	if (!offers(survey, addressing) && survey->version < VK_API_VERSION_1_2)
		return "has no buffer addresses (VK_KHR_buffer_device_address)";
	if (asks_for(&request->info, VK_EXT_BUFFER_DEVICE_ADDRESS_EXTENSION_NAME))
		return "is used with VK_EXT_buffer_device_address, which rules out the KHR one";

	bool has_model = asks_for_memory_model(&request->info);
	VkPhysicalDeviceVulkanMemoryModelFeatures model = { .sType = TYPE_MODEL };
	VkPhysicalDeviceBufferDeviceAddressFeatures addresses = { TYPE_ADDRESSES,
								  .pNext = has_model ? &model :
										       NULL };
	VkPhysicalDeviceShaderClockFeaturesKHR clock = { TYPE_CLOCK, .pNext = &addresses };
	VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
					       .pNext = &clock };
	survey->instance->GetPhysicalDeviceFeatures2(survey->physical, &features);
	if (!clock.shaderSubgroupClock)
		return "has no shader clock (shaderSubgroupClock)";
	if (!addresses.bufferDeviceAddress)
		return "has no buffer addresses (bufferDeviceAddress)";
	if (has_model && !model.vulkanMemoryModelDeviceScope)
		return "is used with Vulkan's memory model, but has no vulkanMemoryModelDeviceScope";
	if (!has_subgroups(device, survey))
		return "has no subgroup ballots and arithmetic in compute shaders";

	// On some of these, the subgroup's counter has 20 bits: under half a millisecond.
	device->steady = device->properties.vendorID == VENDOR_AMD && clock.shaderDeviceClock;
	if (!enable_features(request, device->steady))
		return "cannot be given more features, as process_vm_readv() is denied";
	add_extension(request, VK_KHR_SHADER_CLOCK_EXTENSION_NAME);
	if (offers(survey, addressing))
		add_extension(request, addressing);
	return NULL;
}

static void add_all(struct device *device, const struct survey *survey, struct request *request)
{
	const VkDeviceCreateInfo *info = &request->info;
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
		request->extensions[i] = info->ppEnabledExtensionNames[i];
	request->info.ppEnabledExtensionNames = request->extensions;
	device->calibrated = survey->version >= VK_API_VERSION_1_1 && can_calibrate(survey);
	if (device->calibrated)
		add_extension(request, VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME);

	const char *limit = getenv(SHADER_CLOCK_VARIABLE);
	uint64_t bytes = limit ? strtoull(limit, NULL, 10) : 0;
	const char *why = bytes ? add_shader_clock(device, survey, request) : NULL;
	if (why)
		note_once("Vulkan: %s %s, so its shaders run as they are, with no ticks",
			  device->properties.deviceName, why);
	else if (bytes)
		device->buffer_limit = GREATER(LESSER(bytes, SHADER_BUFFER_MAX), SHADER_BUFFER_MIN);
}

void features_request(struct device *device, const struct instance *instance,
		      VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
		      struct request *ret)
{
	struct survey survey = { instance, physical,
				 LESSER(instance->version, device->properties.apiVersion), NULL,
				 0 };
	*ret = (struct request){ .info = *info };
	instance->EnumerateDeviceExtensionProperties(physical, NULL, &survey.extension_count, NULL);
	survey.extensions = calloc(survey.extension_count + 1, sizeof(*survey.extensions));
	ret->extensions =
		calloc(info->enabledExtensionCount + EXTENSIONS_ADDED_MAX, sizeof(char *));
	if (survey.extensions && ret->extensions &&
	    instance->EnumerateDeviceExtensionProperties(physical, NULL, &survey.extension_count,
							 survey.extensions) >= VK_SUCCESS)
		add_all(device, &survey, ret);
	else
		note_once("Vulkan: the extensions of %s could not be listed, so lever adds none",
			  device->properties.deviceName);
	free(survey.extensions);
}

void features_request_deinit(struct request *request)
{
	free(request->extensions);
	free(request->copies);
}
