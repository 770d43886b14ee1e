/* OpenCL scenarios, chosen by name. */
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define N 16384
#define BYTES (N * sizeof(float))

static const char *source = "kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }";
static float data[N];
static cl_context context;
static cl_command_queue queue;
static cl_kernel kernel;

static void launch(cl_mem buffer, cl_event *ret)
{
	size_t global = N, local = 64;
	clSetKernelArg(kernel, 0, sizeof(void *), &buffer); // argument
	clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, ret); // launch
}

static void plain(void)
{
	const float zero = 0;
	cl_event event;
	cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, data, NULL); // create x
	cl_mem y = clCreateBuffer(context, 0, 2 * BYTES, NULL, NULL); // create y
	clEnqueueFillBuffer(queue, y, &zero, sizeof(zero), 0, 2 * BYTES, 0, NULL, NULL); // fill
	launch(x, &event);
	clWaitForEvents(1, &event); // wait
	clEnqueueCopyBuffer(queue, x, y, 0, BYTES, BYTES, 0, NULL, NULL); // copy
	clEnqueueReadBuffer(queue, y, CL_TRUE, BYTES, BYTES, data, 0, NULL, NULL); // read
	cl_int error = clEnqueueReadBuffer(queue, y, 1, 0, 9 * BYTES, data, 0, 0, 0); // refused
	printf("%d\n", error);

	// What the layer changes stays hidden.
	cl_ulong time, properties;
	size_t size;
	clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof(properties), &properties, NULL);
	clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES_ARRAY, 0, NULL, &size);
	printf("%d %d %zu\n",
	       clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof(time), &time, NULL),
	       (int)properties, size);
	clReleaseEvent(event);
	clRetainMemObject(x);
	clReleaseMemObject(x); // not the last
	clReleaseMemObject(x); // release
}

static void wasteful(void)
{
	for (int step = 0; step < 5; step++) {
		cl_mem x = clCreateBuffer(context, 0, BYTES, NULL, NULL); // allocation
		clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, BYTES, data, 0, NULL, NULL); // upload
		launch(x, NULL);
		clEnqueueReadBuffer(queue, x, step % 2, 0, BYTES, data, 0, NULL, NULL);
		if (step % 2 == 0)
			clFinish(queue);
		clReleaseMemObject(x);
	}
}

static void stuck(void)
{
	cl_event never = clCreateUserEvent(context, NULL);
	cl_mem x = clCreateBuffer(context, 0, BYTES, NULL, NULL);
	clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, BYTES, data, 1, &never, NULL);
}

/** An upload on a second queue waits for a download into its memory, by a marker's event. */
static void ordered(void)
{
	cl_device_id device;
	cl_event read, marker;
	clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof(void *), &device, NULL);
	cl_command_queue second = clCreateCommandQueue(context, device, 0, NULL);
	cl_event gate = clCreateUserEvent(context, NULL);
	cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, data, NULL);
	launch(x, NULL);
	clEnqueueReadBuffer(queue, x, CL_FALSE, 0, BYTES, data, 1, &gate, &read);
	clEnqueueMarkerWithWaitList(second, 1, &read, &marker);
	clEnqueueWriteBuffer(second, x, CL_FALSE, 0, BYTES, data, 0, NULL, NULL);
	clSetUserEventStatus(gate, CL_COMPLETE);
	clWaitForEvents(1, &marker);
	clFinish(second);
}

/** It never waits through OpenCL, and runs no exit handlers. */
static void abrupt(void)
{
	cl_event event;
	cl_int status = CL_QUEUED;
	launch(clCreateBuffer(context, 0, BYTES, NULL, NULL), &event);
	clFlush(queue);
	for (; status > CL_COMPLETE; usleep(1000))
		clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status,
			       NULL);
	sleep(1);
	_exit(0);
}

int main(int argc, char **argv)
{
	cl_platform_id platform;
	cl_device_id device;
	if (clGetPlatformIDs(1, &platform, NULL) ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL)) {
		fputs("there is no OpenCL device\n", stderr);
		return 1;
	}
	context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	queue = argc > 2 ? clCreateCommandQueue(context, device, 0, NULL) :
			   clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
	kernel = clCreateKernel(program, "twice", NULL);
	for (int i = 0; i < N; i++)
		data[i] = (float)i;
	(strcmp(argv[1], "plain") == 0	 ? plain :
	 strcmp(argv[1], "stuck") == 0	 ? stuck :
	 strcmp(argv[1], "ordered") == 0 ? ordered :
	 strcmp(argv[1], "abrupt") == 0	 ? abrupt :
					   wasteful)();
	printf("%g\n", data[N - 1]);
	return 0;
}
