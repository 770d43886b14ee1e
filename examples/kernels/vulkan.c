/* Kernels on the first Vulkan device. SHADER_FOLDER has NAME.spv, and NAME-MACRO.spv. */
#include "compute.h"
#include "job.h"

#include <lever/device.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define PIPELINES 16

static struct compute compute;
static bool has_clock;
static struct {
	char path[4096];
	VkPipeline pipeline;
} loaded[PIPELINES];

static void close_device(void)
{
	for (size_t i = 0; i < PIPELINES; i++)
		vkDestroyPipeline(compute.device, loaded[i].pipeline, NULL);
	compute_close(&compute);
}

static void open_device(void)
{
	VkPhysicalDeviceShaderClockFeaturesKHR clock = {
		.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR
	};
	VkPhysicalDeviceFeatures2 features = { VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
					       .pNext = &clock };
	compute_choose(&compute, VK_API_VERSION_1_1);
	vkGetPhysicalDeviceFeatures2(compute.physical, &features);
	has_clock = clock.shaderSubgroupClock;
	if (!has_clock)
		fprintf(stderr, "this device has no shader clock, so its kernels are not timed\n");
	compute_open(&compute, has_clock ? &clock : NULL,
		     has_clock ? VK_KHR_SHADER_CLOCK_EXTENSION_NAME : NULL);
	atexit(close_device);
}

static VkPipeline pipeline_for(const char *kernel, const char *define)
{
	char path[sizeof(loaded[0].path)];
	snprintf(path, sizeof(path), "%s/%s%s%s.spv", SHADER_FOLDER, kernel, define ? "-" : "",
		 define ? define : "");
	size_t i = 0;
	while (i < PIPELINES - 1 && loaded[i].pipeline && strcmp(loaded[i].path, path) != 0)
		i++;
	if (strcmp(loaded[i].path, path) != 0) {
		vkDestroyPipeline(compute.device, loaded[i].pipeline, NULL);
		memcpy(loaded[i].path, path, sizeof(path));
		loaded[i].pipeline = compute_load(&compute, path, "main", NULL);
	}
	return loaded[i].pipeline;
}

double run_job(const struct job *job)
{
	if (!compute.device)
		open_device();
	size_t bytes = job->words * sizeof(uint32_t), size = lever_buffer_size(job->records);
	struct mapped data = compute_map(&compute, bytes), ticks = compute_map(&compute, size);
	memcpy(data.data, job->data, bytes);
	compute_bind(&compute, 0, data);
	compute_bind(&compute, 1, ticks);

	VkCommandBuffer commands =
		compute_begin(&compute, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 0, job->n);
	vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE,
			  pipeline_for(job->kernel, has_clock ? job->define : "LEVER_DISABLE"));
	vkCmdDispatch(commands, job->workgroups, 1, 1);
	compute_barrier(commands);
	CHECK(vkEndCommandBuffer(commands));

	struct lever_launch launch = lever_launch_of(job->kernel, job->regions);
	launch.parameter = job->parameter;
	launch.value = job->value;
	if (has_clock && job->records)
		lever_launch_begin(&launch, ticks.data, size);
	double start = seconds_now();
	compute_run(&compute, commands);
	double seconds = seconds_now() - start;
	lever_launch_end(&launch, ticks.data);

	memcpy(job->data, data.data, bytes);
	vkFreeCommandBuffers(compute.device, compute.commands, 1, &commands);
	compute_unmap(&compute, ticks);
	compute_unmap(&compute, data);
	return seconds;
}
