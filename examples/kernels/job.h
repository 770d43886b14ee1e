/* One launch of a kernel. cpu.c, opencl.c, vulkan.c and cuda.cu each have a way to run it. */
#ifndef JOB_H
#define JOB_H

#include <stddef.h>
#include <stdint.h>
#include <time.h>

#define WORKGROUP_SIZE 64
#define EXIT_NO_DEVICE 80

struct job {
	const char *kernel, *regions;
	const char *define; // A macro to compile it with, or NULL; for OpenCL and Vulkan.
	uint32_t *data; // In and out.
	size_t words;
	uint32_t workgroups, n;
	size_t records;
	const char *parameter;
	double value;
};

#ifdef __cplusplus
extern "C"
#endif
	/** Returns the seconds that the kernel took. Exits on an error. */
	double
	run_job(const struct job *job);

static inline double seconds_now(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

#endif
