#include "gpu/commands/record_vulkan.h"

#include "cli/shared/print.h"
#include "format/kernel_ticks.h"
#include "gpu/vulkan_layer.h"

#define SHADER_BUFFER_DEFAULT (16u << 20)

const struct flag vulkan_record_flags[] = {
	{ "vulkan", 0, NULL, "Time Vulkan submissions and dispatches" },
	{ "shader-clock", 0, NULL,
	  "Also time compute shaders and their loops from within, for 'lever kernel'" },
	{ "shader-buffer", 0, "SIZE",
	  "Keep at most this much of a dispatch's ticks (default: 16M)" },
	{ 0 },
};

struct error *vulkan_record_prepare(const struct arguments *arguments, struct file_options *options,
				    struct strings *environment)
{
	const char *size = arguments_get(arguments, "shader-buffer");
	bool clocked = arguments_get(arguments, "shader-clock");
	uint64_t bytes = SHADER_BUFFER_DEFAULT;
	if (size && !clocked)
		return error_usage("--shader-buffer needs --shader-clock");
	if (size && (!lvr_size_parse(size, &bytes) || bytes < SHADER_BUFFER_MIN ||
		     bytes > SHADER_BUFFER_MAX))
		return error_usage("--shader-buffer: '%s' is not a size from 4K to 1G", size);
	if (!clocked && !arguments_get(arguments, "vulkan"))
		return NULL;
	if (options->flags & FILE_SAMPLED)
		return error_usage("--sample records only samples, so it does not go with --%s",
				   clocked ? "shader-clock" : "vulkan");

	options->flags |= FILE_AGENTS;
	AUTO_FREE char *obstacle = vulkan_layer_obstacle();
	if (obstacle)
		say("warning: --vulkan: %s; recording the rest", obstacle);
	else
		vulkan_layer_add(environment, clocked ? bytes : 0);
	return NULL;
}
