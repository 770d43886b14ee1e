/* Kernels on the CPU: plain loops over workgroups and invocations. Threads could share them. */
#include "job.h"

#include <lever/device.h>
#include <string.h>

#define DEVICE static inline
#define GLOBAL
#include <kernels.h>

#define ENTRY(name)                                                                 \
	static void name##_entry(const struct job *job, lever_buffer ticks)         \
	{                                                                           \
		for (uint32_t i = 0; i < job->workgroups * WORKGROUP_SIZE; i++) {   \
			LEVER_KERNEL_AT(ticks, i / WORKGROUP_SIZE, job->workgroups, \
					i % WORKGROUP_SIZE, WORKGROUP_SIZE);        \
			name(lever_kernel, job->data, i, job->n);                   \
		}                                                                   \
	}
KERNELS(ENTRY)

double run_job(const struct job *job)
{
	struct lever_launch launch = lever_launch_of(job->kernel, job->regions);
	launch.parameter = job->parameter;
	launch.value = job->value;
	size_t size = lever_buffer_size(job->records);
	lever_buffer ticks = malloc(size);
	lever_launch_begin(&launch, ticks, size);

	double start = seconds_now();
#define LAUNCH(name)                         \
	if (strcmp(job->kernel, #name) == 0) \
		name##_entry(job, ticks);
	KERNELS(LAUNCH)
	double seconds = seconds_now() - start;

	lever_launch_end(&launch, ticks);
	free(ticks);
	return seconds;
}
