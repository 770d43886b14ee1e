#include "gpu/vulkan_layer.h"

#include "format/kernel_ticks.h"
#include "util/path.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

#define LAYER_NAME "VK_LAYER_LEVER_timing"

char *vulkan_layer_obstacle(void)
{
	AUTO_FREE char *path = agent_path("vulkan");
	if (access(path, R_OK) != 0)
		return format(
			"this lever was built without the Vulkan layer; on Debian and Ubuntu: "
			"apt install libvulkan-dev spirv-headers, and build it again");
	if (strchr(path, ':'))
		return format("Vulkan cannot use a path with ':' in it; install lever elsewhere");
	return NULL;
}

void vulkan_layer_add(struct strings *environment, uint64_t buffer_bytes)
{
	AUTO_FREE char *path = agent_path("vulkan");
	AUTO_FREE char *folder = format("%s/vulkan", dirname(path));
	AUTO_FREE char *bytes = format("%llu", (unsigned long long)buffer_bytes);
	// The loader ignores the second if the first is set.
	environment_prepend(environment,
			    getenv("VK_LAYER_PATH") ? "VK_LAYER_PATH" : "VK_ADD_LAYER_PATH",
			    folder);
	// First, so that a validation layer also sees what ours adds.
	environment_prepend(environment, "VK_INSTANCE_LAYERS", LAYER_NAME);
	environment_set(environment, SHADER_CLOCK_VARIABLE, bytes);
}
