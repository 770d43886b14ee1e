/*
 * The calls that are traced, with the positions of their arguments in CL/cl.h. Queries (clGet...)
 * and most retains are left alone: programs make very many, and they cause no work.
 */
#ifndef LEVER_GPU_AGENTS_OPENCL_CALLS_H
#define LEVER_GPU_AGENTS_OPENCL_CALLS_H

#include "gpu/agents/opencl/opencl.h"

#define ARGUMENTS_MAX 14

/** A position of 0 means that there is none. */
struct shape {
	unsigned kinds; // enum work_option
	const char *work, *category; // What the device does for it.
	uint8_t error; // With this, or `no_status`, it returns a handle instead of a status.
	bool no_status;
	bool on_events; // It has no queue, and starts with a wait list.
	uint8_t event; // The wait list comes just before, after its length.
	uint8_t waits; // Or it is the position of a wait list's length, which the list follows.
	uint8_t gives; // Of an event that stands for no work of the call's own.
	uint8_t blocking, size, region, image;
	uint8_t offset, host; // Within the buffer that is argument 1, and on the host.
	uint8_t flags; // Of a new memory object.
	enum {
		PLAIN,
		WAITS,
		MARKS,
		BARS,
		MAKES_EVENT,
		COLLECTS,
		LAUNCHES,
		RUNS_ON_HOST,
		ALLOCATES,
		FREES,
		FREES_SHARED,
		FREES_LATER
	} action;
};

#define OTHER .kinds = KEEP_OTHER
#define UP .kinds = KEEP_COPY, .work = "upload", .category = WORK_H2D
#define DOWN .kinds = KEEP_COPY, .work = "download", .category = WORK_D2H
#define ACROSS .kinds = KEEP_COPY, .work = "copy on device", .category = WORK_D2D
#define FILL .kinds = KEEP_COPY, .work = "memset", .category = WORK_MEMSET
#define MOVE(name) .kinds = KEEP_COPY, .work = (name), .category = WORK_OTHER
#define KERNEL .kinds = KEEP_LAUNCH, .work = "kernel", .category = WORK_KERNEL
#define MEMORY .kinds = KEEP_ALLOC, .action = ALLOCATES

// clang-format off
#define CALLS(X) \
	X(clCreateContext, OTHER, .error = 5) \
	X(clCreateContextFromType, OTHER, .error = 4) \
	X(clReleaseContext, OTHER, .action = COLLECTS) \
	X(clCreateCommandQueue, OTHER, .error = 3) \
	X(clCreateCommandQueueWithProperties, OTHER, .error = 3) \
	X(clReleaseCommandQueue, OTHER, .action = COLLECTS) \
	X(clCreateProgramWithSource, OTHER, .error = 4) \
	X(clCreateProgramWithBinary, OTHER, .error = 6) \
	X(clCreateProgramWithIL, OTHER, .error = 3) \
	X(clBuildProgram, OTHER) \
	X(clCompileProgram, OTHER) \
	X(clLinkProgram, OTHER, .error = 8) \
	X(clReleaseProgram, OTHER) \
	X(clCreateKernel, OTHER, .error = 2) \
	X(clCreateKernelsInProgram, OTHER) \
	X(clSetKernelArg, OTHER) \
	X(clSetKernelArgSVMPointer, OTHER) \
	X(clReleaseKernel, OTHER) \
	X(clCreateSubBuffer, OTHER, .error = 4) \
	X(clCreateUserEvent, OTHER, .action = MAKES_EVENT, .error = 1) \
	X(clFlush, OTHER) \
	X(clCreateBuffer, MEMORY, .flags = 1, .size = 2, .host = 3, .error = 4) \
	X(clCreateBufferWithProperties, MEMORY, .flags = 2, .size = 3, .host = 4, .error = 5) \
	X(clCreateImage, MEMORY, .flags = 1, .error = 5) \
	X(clCreateImageWithProperties, MEMORY, .flags = 2, .error = 6) \
	X(clCreateImage2D, MEMORY, .flags = 1, .error = 7) \
	X(clCreateImage3D, MEMORY, .flags = 1, .error = 9) \
	X(clSVMAlloc, MEMORY, .size = 2, .no_status = true) \
	X(clReleaseMemObject, .kinds = KEEP_ALLOC, .action = FREES) \
	X(clSVMFree, .kinds = KEEP_ALLOC, .action = FREES_SHARED, .no_status = true) \
	X(clEnqueueSVMFree, .kinds = KEEP_ALLOC, .action = FREES_LATER) \
	X(clFinish, .kinds = KEEP_WAIT, .action = WAITS) \
	X(clWaitForEvents, .kinds = KEEP_WAIT, .action = WAITS, .on_events = true) \
	X(clEnqueueMarkerWithWaitList, .kinds = KEEP_WAIT, .action = MARKS, .waits = 1, .gives = 3) \
	X(clEnqueueBarrierWithWaitList, .kinds = KEEP_WAIT, .action = BARS, .waits = 1, .gives = 3) \
	X(clEnqueueMarker, .kinds = KEEP_WAIT, .action = MARKS, .gives = 1) \
	X(clEnqueueBarrier, .kinds = KEEP_WAIT, .action = BARS) \
	X(clEnqueueWaitForEvents, .kinds = KEEP_WAIT, .action = BARS, .waits = 1) \
	X(clEnqueueWriteBuffer, UP, .blocking = 2, .offset = 3, .size = 4, .host = 5, .event = 8) \
	X(clEnqueueReadBuffer, DOWN, .blocking = 2, .offset = 3, .size = 4, .host = 5, .event = 8) \
	X(clEnqueueWriteBufferRect, UP, .blocking = 2, .region = 5, .event = 13) \
	X(clEnqueueReadBufferRect, DOWN, .blocking = 2, .region = 5, .event = 13) \
	X(clEnqueueWriteImage, UP, .blocking = 2, .region = 4, .image = 1, .event = 10) \
	X(clEnqueueReadImage, DOWN, .blocking = 2, .region = 4, .image = 1, .event = 10) \
	X(clEnqueueCopyBuffer, ACROSS, .size = 5, .event = 8) \
	X(clEnqueueCopyBufferRect, ACROSS, .region = 5, .event = 12) \
	X(clEnqueueCopyImage, ACROSS, .region = 5, .image = 1, .event = 8) \
	X(clEnqueueCopyImageToBuffer, ACROSS, .region = 4, .image = 1, .event = 8) \
	X(clEnqueueCopyBufferToImage, ACROSS, .region = 5, .image = 2, .event = 8) \
	X(clEnqueueFillBuffer, FILL, .offset = 4, .size = 5, .event = 8) \
	X(clEnqueueFillImage, FILL, .region = 4, .image = 1, .event = 7) \
	X(clEnqueueSVMMemFill, FILL, .size = 4, .event = 7) \
	X(clEnqueueSVMMemcpy, MOVE("copy"), .blocking = 1, .size = 4, .event = 7) \
	X(clEnqueueMapBuffer, MOVE("map"), .blocking = 2, .size = 5, .event = 8, .error = 9) \
	X(clEnqueueMapImage, MOVE("map"), .blocking = 2, .region = 5, .image = 1, .event = 10, .error = 11) \
	X(clEnqueueSVMMap, MOVE("map"), .blocking = 1, .size = 4, .event = 7) \
	X(clEnqueueUnmapMemObject, MOVE("unmap"), .event = 5) \
	X(clEnqueueSVMUnmap, MOVE("unmap"), .event = 4) \
	X(clEnqueueMigrateMemObjects, MOVE("migrate"), .event = 6) \
	X(clEnqueueNDRangeKernel, KERNEL, .action = LAUNCHES, .event = 8) \
	X(clEnqueueTask, KERNEL, .action = LAUNCHES, .event = 4) \
	X(clEnqueueNativeKernel, KERNEL, .action = RUNS_ON_HOST, .event = 9)
// clang-format on

#endif
