/* Kernels on the first OpenCL device. KERNEL_INCLUDES has the folders of the headers. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "job.h"

#include <lever/device.h>
#include <stdio.h>
#include <string.h>

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static void check(cl_int error, const char *what)
{
	if (error != CL_SUCCESS) {
		fprintf(stderr, "%s failed with error %d\n", what, error);
		exit(1);
	}
}

#define CHECK(call) check(call, #call)

static void open_device(void)
{
	cl_platform_id platform;
	cl_int error;
	if (clGetPlatformIDs(1, &platform, NULL) != CL_SUCCESS ||
	    clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) != CL_SUCCESS) {
		fprintf(stderr, "there is no OpenCL device\n");
		exit(EXIT_NO_DEVICE);
	}
	context = clCreateContext(NULL, 1, &device, NULL, NULL, &error);
	check(error, "clCreateContext");
	queue = clCreateCommandQueue(context, device, 0, &error);
	check(error, "clCreateCommandQueue");
}

static cl_program build(const char *define)
{
	static char text[16 << 10];
	const char *source = "#include <entries.cl>\n";
	cl_int error;
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &error);
	check(error, "clCreateProgramWithSource");
	snprintf(text, sizeof(text), "%s%s%s", KERNEL_INCLUDES, *define ? " -D" : "", define);
	if (clBuildProgram(program, 1, &device, text, NULL, NULL) != CL_SUCCESS) {
		clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof(text), text,
				      NULL);
		fprintf(stderr, "the kernels did not compile:\n%s\n", text);
		exit(1);
	}
	return program;
}

static cl_program program_for(const char *define)
{
	static struct {
		const char *define;
		cl_program program;
	} built[4];
	size_t i = 0;
	while (i < 3 && built[i].program && strcmp(built[i].define, define) != 0)
		i++;
	if (!built[i].program || strcmp(built[i].define, define) != 0) {
		built[i].define = define;
		built[i].program = build(define);
	}
	return built[i].program;
}

double run_job(const struct job *job)
{
	if (!queue)
		open_device();
	char name[100];
	cl_int error;
	snprintf(name, sizeof(name), "%s_entry", job->kernel);
	cl_kernel kernel =
		clCreateKernel(program_for(job->define ? job->define : ""), name, &error);
	check(error, "clCreateKernel");
	size_t bytes = job->words * sizeof(uint32_t);
	cl_mem data = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, job->data, &error);
	check(error, "clCreateBuffer");

	struct lever_launch launch = lever_launch_of(job->kernel, job->regions);
	launch.parameter = job->parameter;
	launch.value = job->value;
	cl_mem ticks = job->records ? lever_opencl_begin(&launch, job->records, queue) : NULL;

	size_t local = WORKGROUP_SIZE, global = job->workgroups * local;
	CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
	CHECK(clSetKernelArg(kernel, 1, sizeof(job->n), &job->n));
	CHECK(clSetKernelArg(kernel, 2, sizeof(cl_mem), &ticks));
	double start = seconds_now();
	CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL));
	CHECK(clFinish(queue));
	double seconds = seconds_now() - start;

	lever_opencl_end(&launch, queue);
	CHECK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, bytes, job->data, 0, NULL, NULL));
	clReleaseMemObject(data);
	clReleaseKernel(kernel);
	return seconds;
}
