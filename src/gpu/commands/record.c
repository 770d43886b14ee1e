#include "gpu/commands/record.h"

#include "cli/shared/print.h"
#include "format/device_work.h"
#include "format/kernel_ticks.h"
#include "gpu/inject.h"

const struct flag gpu_record_flags[] = {
	{ "openacc", 0, NULL,
	  "Trace OpenACC directives and calls, and what they make the device do" },
	{ "openmp", 0, NULL, "Trace OpenMP's target constructs, and what they make the device do" },
	{ "cuda", 0, NULL, "Trace CUDA calls, kernels and copies" },
	{ "nvtx", 0, NULL, "Record NVTX ranges as zones" },
	{ "opencl", 0, NULL, "Trace OpenCL calls, kernels and copies" },
	{ "gpu-calls", 0, "KINDS",
	  "Keep only these, with commas between: alloc, copy, launch, wait, other" },
	{ "min-transfer", 0, "SIZE", "Leave out smaller copies, such as 4K" },
	{ "no-hash", 0, NULL,
	  "Do not hash what is copied: cheaper, but repeated uploads go unfound" },
	{ "whole-graphs", 0, NULL,
	  "Record each CUDA graph launch as one kernel, which costs less" },
	{ 0 },
};

#define SHADER_BUFFER_DEFAULT (16u << 20)

const struct flag vulkan_record_flags[] = {
	{ "vulkan", 0, NULL, "Time Vulkan submissions and dispatches" },
	{ "shader-clock", 0, NULL,
	  "Also time compute shaders and their loops from within, for 'lever kernel'" },
	{ "shader-buffer", 0, "SIZE",
	  "Keep at most this much of a dispatch's ticks (default: 16M)" },
	{ 0 },
};

static struct error *read_kinds(const char *list, unsigned *ret)
{
	static const char *const names[] = { "alloc", "copy", "launch", "wait", "other" };
	*ret = list ? 0 : KEEP_ALL;
	for (const char *word = list; word;
	     word = word[strcspn(word, ",")] ? strchr(word, ',') + 1 : NULL) {
		struct str name = { word, strcspn(word, ",") };
		size_t i = 0;
		while (i < ARRAY_SIZE(names) && !str_equal(name, str_from(names[i])))
			i++;
		if (i == ARRAY_SIZE(names))
			return error_usage(
				"--gpu-calls: '%.*s' is not alloc, copy, launch, wait or other",
				(int)name.size, name.data);
		*ret |= 1u << i;
	}
	return NULL;
}

static struct error *read_options(const struct arguments *arguments, struct strings *environment)
{
	unsigned options;
	uint64_t least = 0;
	const char *size = arguments_get(arguments, "min-transfer");
	if (size && !lvr_size_parse(size, &least))
		return error_usage("--min-transfer: '%s' is not a size, such as 4096 or 4K", size);
	struct error *err = read_kinds(arguments_get(arguments, "gpu-calls"), &options);
	options |= arguments_get(arguments, "no-hash") ? 0 : OPTION_HASH;
	options |= arguments_get(arguments, "whole-graphs") ? OPTION_WHOLE_GRAPHS : 0;
	AUTO_FREE char *value = format("%u:%llu", options, (unsigned long long)least);
	environment_set(environment, WORK_VARIABLE, value);
	return err;
}

static struct error *prepare_vulkan(const struct arguments *arguments, struct file_options *options,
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

	options->flags |= FILE_AGENTS;
	AUTO_FREE char *obstacle = vulkan_layer_obstacle();
	if (obstacle)
		say("warning: --vulkan: %s; recording the rest", obstacle);
	else
		vulkan_layer_add(environment, clocked ? bytes : 0);
	return NULL;
}

struct error *gpu_record_prepare(const struct arguments *arguments, struct file_options *options,
				 struct strings *environment)
{
	const char *first = NULL;
	for (enum gpu_agent agent = GPU_AGENTS; agent-- > 0;)
		first = arguments_get(arguments, gpu_agent_name(agent)) ? gpu_agent_name(agent) :
									  first;
	for (const struct flag *flag = gpu_record_flags + GPU_AGENTS; flag->name && !first;
	     flag++) {
		if (arguments_get(arguments, flag->name))
			return error_usage("--%s needs --openacc, --openmp, --cuda or --opencl",
					   flag->name);
	}
	if (!first)
		return prepare_vulkan(arguments, options, environment);

	options->flags |= FILE_AGENTS;
	struct error *err = read_options(arguments, environment);
	for (enum gpu_agent agent = 0; agent < GPU_AGENTS && !err; agent++) {
		if (!arguments_get(arguments, gpu_agent_name(agent)))
			continue;
		AUTO_FREE char *obstacle = gpu_agent_obstacle(agent);
		if (obstacle)
			say("warning: --%s: %s; recording the rest", gpu_agent_name(agent),
			    obstacle);
		err = gpu_agent_add(agent, environment);
	}
	return err ? err : prepare_vulkan(arguments, options, environment);
}
