/* usage: calls HOW COUNT. Prints the nanoseconds of CPU time that a call takes, on its own thread.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#if defined(OPENCL)
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>

static cl_command_queue queue;
static cl_kernel kernel;
static cl_mem buffer;

static void prepare(void)
{
	const char *source = "kernel void add(global int *x) { ++*x; }";
	cl_platform_id platform;
	cl_device_id device;
	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
		exit(1);
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	kernel = clCreateKernel(program, "add", NULL);
	buffer = clCreateBuffer(context, 0, 64, NULL, NULL);
	clSetKernelArg(kernel, 0, sizeof(void *), &buffer);
}

/** Launches are held back and let go in hundreds, so that the device's threads do not decide their
 * cost. */
static void call(char how, long i)
{
	static cl_event gate;
	const size_t one = 1;
	cl_context context;
	if (how == 'a') {
		clSetKernelArg(kernel, 0, sizeof(void *), &buffer);
		return;
	}
	if (i % 100 == 0) {
		clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(void *), &context, NULL);
		gate = clCreateUserEvent(context, NULL);
	}
	clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, i % 100 == 0,
			       i % 100 ? NULL : &gate, NULL);
	if (i % 100 == 99) {
		clSetUserEventStatus(gate, CL_COMPLETE);
		clReleaseEvent(gate);
		clFinish(queue);
	}
}
#elif defined(CUDA)
#include "cuda_stand_in.h"

static void prepare(void)
{
	stand_in_start();
}

/** This is lever's share alone: what CUPTI spends making records needs a GPU to measure. */
static void call(char how, long i)
{
	(void)how, (void)i;
	stand_in_work(2, 0);
}
#else
#include <nvtx3/nvToolsExt.h>

static void prepare(void)
{
}

static void call(char how, long i)
{
	(void)how, (void)i;
	nvtxRangePushA("a range");
	nvtxRangePop();
}
#endif

static double now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (count < 1)
		return 2;
	prepare();
	for (long i = 0; i < 100; i++)
		call(argv[1][0], i);
	double start = now_ns();
	for (long i = 0; i < count; i++)
		call(argv[1][0], i);
	printf("%.1f\n", (now_ns() - start) / (double)count);
	return 0;
}
