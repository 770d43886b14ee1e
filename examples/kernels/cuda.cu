/* Kernels on the first CUDA device. */
#include "job.h"

#include <cuda_runtime.h>
#include <lever/device.h>
#include <stdio.h>
#include <string.h>

#define DEVICE static __device__ __forceinline__
#define GLOBAL
#include <kernels.h>

#define ENTRY(name)                                                                      \
	__global__ void name##_entry(uint32_t *data, uint32_t n, lever_buffer ticks)     \
	{                                                                                \
		LEVER_KERNEL(ticks);                                                     \
		name(lever_kernel, data, blockIdx.x * blockDim.x + threadIdx.x, n);      \
	}
KERNELS(ENTRY)

static void check(cudaError_t error, const char *what)
{
	if (error != cudaSuccess) {
		fprintf(stderr, "%s failed: %s\n", what, cudaGetErrorString(error));
		exit(1);
	}
}

#define CHECK(call) check(call, #call)

double run_job(const struct job *job)
{
	int devices = 0;
	if (cudaGetDeviceCount(&devices) != cudaSuccess || !devices) {
		fprintf(stderr, "there is no CUDA device\n");
		exit(EXIT_NO_DEVICE);
	}
	uint32_t *data;
	size_t bytes = job->words * sizeof(uint32_t);
	CHECK(cudaMalloc(&data, bytes));
	CHECK(cudaMemcpy(data, job->data, bytes, cudaMemcpyHostToDevice));

	struct lever_launch launch = lever_launch_of(job->kernel, job->regions);
	launch.parameter = job->parameter;
	launch.value = job->value;
	lever_buffer ticks = lever_cuda_begin(&launch, job->records, 0);

	double start = seconds_now();
#define LAUNCH(name)                         \
	if (strcmp(job->kernel, #name) == 0) \
		name##_entry<<<job->workgroups, WORKGROUP_SIZE>>>(data, job->n, ticks);
	KERNELS(LAUNCH)
	CHECK(cudaGetLastError());
	CHECK(cudaDeviceSynchronize());
	double seconds = seconds_now() - start;

	lever_cuda_end(&launch, 0);
	CHECK(cudaMemcpy(job->data, data, bytes, cudaMemcpyDeviceToHost));
	CHECK(cudaFree(data));
	return seconds;
}
