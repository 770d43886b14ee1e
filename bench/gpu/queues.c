/*
 * usage: queues pipeline|fork FIRST SECOND. Two OpenCL queues that wait for each other's events,
 * with kernels of that many rounds. Prints the seconds from its first OpenCL call to its last.
 */
#define CL_TARGET_OPENCL_VERSION 300
#include "halved.h"

#include <CL/cl.h>
#include <string.h>

#define BYTES (1 << 20)

static const char *source = "#define KERNEL(name) kernel void name(global float *x, int rounds) "
			    "{ float y = *x; while (rounds--) y = y * 0.5f + 1; *x = y; }\n"
			    "KERNEL(first) KERNEL(second)";

static cl_command_queue queues[2];
static cl_kernel kernels[2];
static cl_mem buffers[2];
static cl_int rounds[2];
static float data[BYTES / sizeof(float)];

static void check(cl_int status)
{
	if (status) {
		fprintf(stderr, "OpenCL error %d\n", status);
		exit(1);
	}
}

/** Each kernel has its own queue. `after` may be NULL. */
static cl_event launch(int kernel, int buffer, cl_event after)
{
	const size_t one = 1;
	cl_event done;
	check(clSetKernelArg(kernels[kernel], 0, sizeof(void *), &buffers[buffer]));
	check(clSetKernelArg(kernels[kernel], 1, sizeof(cl_int), &rounds[kernel]));
	check(clEnqueueNDRangeKernel(queues[kernel], kernels[kernel], 1, NULL, &one, &one,
				     after != NULL, after ? &after : NULL, &done));
	return done;
}

/** The first kernel fills two buffers in turn, and the second empties them. */
static void pipeline(void)
{
	cl_event emptied[2] = { 0 };
	for (int step = 0; step < STEPS; step++)
		emptied[step % 2] = launch(1, step % 2, launch(0, step % 2, emptied[step % 2]));
	check(clFinish(queues[1]));
}

/** The kernels run side by side, a download waits for both, and then the host works. */
static void fork_and_join(void)
{
	for (int step = 0; step < STEPS; step++) {
		launch(0, 0, NULL);
		cl_event second = launch(1, 1, NULL);
		check(clEnqueueReadBuffer(queues[0], buffers[1], CL_TRUE, 0, BYTES, data, 1,
					  &second, NULL));
		work_on_host(HOST_ROUNDS);
	}
}

int main(int argc, char **argv)
{
	if (argc != 4)
		return 2;
	cl_platform_id platform;
	cl_device_id device;
	check(clGetPlatformIDs(1, &platform, NULL));
	check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
	double start = now_s();
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	check(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	for (int i = 0; i < 2; i++) {
		queues[i] = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
		kernels[i] = clCreateKernel(program, i ? "second" : "first", NULL);
		buffers[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, data, NULL);
		rounds[i] = (cl_int)strtol(argv[2 + i], NULL, 10);
	}
	if (strcmp(argv[1], "pipeline") == 0)
		pipeline();
	else
		fork_and_join();
	printf("%.6f\n", now_s() - start);
	return 0;
}
