#include "gpu/inject.h"
#include "format/cupti_library.h"
#include "format/kernel_ticks.h"
#include "util/path.h"

#include <dlfcn.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

static const struct {
	const char *name;
	const char *variable; // That names the agent.
	bool exclusive; // It has room for one tool.
	const char *needs; // To be built.
} agents[GPU_AGENTS] = {
	[AGENT_OPENACC] = { "openacc", "ACC_PROFLIB", false,
			    "its OpenACC agent; install lever again" },
	[AGENT_OPENMP] = { "openmp", "OMP_TOOL_LIBRARIES", false,
			   "OMPT's header, which clang's programs need; on Debian and Ubuntu: apt install libomp-dev, and build lever again" },
	[AGENT_CUDA] = { "cuda", "CUDA_INJECTION64_PATH", true,
			 "CUPTI; install the CUDA toolkit, 12 or later, and build lever again with CUDA_HOME set" },
	[AGENT_NVTX] = { "nvtx", "NVTX_INJECTION64_PATH", true,
			 "NVTX; install the CUDA toolkit, and build lever again with CUDA_HOME set" },
	[AGENT_OPENCL] = { "opencl", "OPENCL_LAYERS", false,
			   "OpenCL's headers; on Debian and Ubuntu: apt install ocl-icd-opencl-dev, and build lever again" },
};

const char *gpu_agent_name(enum gpu_agent agent)
{
	return agents[agent].name;
}

static bool has_library(const char *name)
{
	void *library = dlopen(name, RTLD_LAZY);
	if (library)
		dlclose(library);
	return library;
}

static char *cuda_obstacle(void)
{
	if (!has_library("libcuda.so.1"))
		return format("there is no NVIDIA driver (libcuda.so.1)");
#ifdef LEVER_CUPTI_FOLDER
	if (!cupti_open(LEVER_CUPTI_FOLDER))
		return format(CUPTI_MISSING);
#endif
	return NULL;
}

static const char *other_tool(enum gpu_agent agent)
{
	const char *value = getenv(agents[agent].variable);
	return agents[agent].exclusive && value && *value && !strstr(value, "liblever-") ? value :
											   NULL;
}

char *gpu_agent_obstacle(enum gpu_agent agent)
{
	AUTO_FREE char *path = agent_path(agents[agent].name);
	if (access(path, R_OK) != 0)
		return format("this lever was built without %s", agents[agent].needs);
	if (other_tool(agent))
		return format("another profiler has it: %s is %s", agents[agent].variable,
			      other_tool(agent));
	if (agent == AGENT_OPENCL && !has_library("libOpenCL.so.1"))
		return format(
			"there is no OpenCL loader; on Debian and Ubuntu: apt install ocl-icd-libopencl1");
	return agent == AGENT_CUDA ? cuda_obstacle() : NULL;
}

struct error *gpu_agent_add(enum gpu_agent agent, struct strings *environment)
{
	AUTO_FREE char *path = agent_path(agents[agent].name);
	const char *variable = agents[agent].variable, *before = getenv(variable);
	// Under GCC, OpenMP and OpenACC share libgomp and its plugin, and so an agent.
	struct error *err =
		agent == AGENT_OPENMP ? environment_preload(environment, "openacc") : NULL;
	if (err)
		return err;
	if (access(path, R_OK) != 0 || other_tool(agent))
		return NULL;
	if (agents[agent].exclusive) {
		environment_set(environment, variable, path);
		// It also wraps NCCL's calls.
		return agent == AGENT_CUDA ? environment_preload(environment, "cuda") : NULL;
	}
	const char *separator = agent == AGENT_OPENACC ? ";" : ":";
	AUTO_FREE char *list =
		before && *before ? format("%s%s%s", before, separator, path) : format("%s", path);
	environment_set(environment, variable, list);
	return environment_preload(environment, agents[agent].name);
}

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
	environment_prepend(environment, "VK_INSTANCE_LAYERS", "VK_LAYER_LEVER_timing");
	environment_set(environment, SHADER_CLOCK_VARIABLE, bytes);
}
