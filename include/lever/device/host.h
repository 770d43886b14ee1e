/* SPDX-License-Identifier: MIT */
/*
 * The host's side of <lever/device.h>: one buffer for each launch, which goes into the trace.
 *
 *	struct lever_launch launch = lever_launch_of("step", "load,solve");
 *	step<<<blocks, threads, 0, stream>>>(x, lever_cuda_begin(&launch, 10000, stream));
 *	lever_cuda_end(&launch, stream);
 *
 * The calls for CUDA, HIP and OpenCL exist if that API's header was included first. For Vulkan and
 * the CPU, give lever_launch_begin() the memory itself. All leave errno alone.
 */
#ifndef LEVER_DEVICE_HOST_H
#define LEVER_DEVICE_HOST_H

#include "../lever.h"
#include "clock.h"
#include "layout.h"

#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Its layout is ABI. The strings are borrowed until the launch ends. */
struct lever_launch {
	const char *kernel;
	const char *regions; /* Their names in order of number, with commas between. */

	/* What this launch varies, or NULL. `lever kernel` plots each region against it. */
	const char *parameter;
	double value;

	/* These are lever's. */
	void *device;
	size_t size;
	uint64_t cause;
	int64_t start_ns;
};

static LEVER_INLINE_ struct lever_launch lever_launch_of(const char *kernel, const char *regions)
{
	struct lever_launch launch = { kernel, regions, LEVER_NULL_, 0, LEVER_NULL_, 0, 0, 0 };
	return launch;
}

/**
 * The bytes of a buffer that is sure to hold so many records, up to 2^26. Each pass through a
 * region, and each saved sum, is a record: one for the subgroup, or on a CPU for the invocation.
 */
static LEVER_INLINE_ size_t lever_buffer_size(size_t records)
{
	const size_t most = LEVER_AS_(size_t, 1) << (sizeof(size_t) > 4 ? 26 : 24);
	return 4 *
	       (LEVER_HEADER_WORDS + 2 * (records < most ? records : most) * LEVER_RECORD_WORDS);
}

#ifndef LEVER_DISABLE

/**
 * Make `size` bytes, lever_buffer_size(0) at least, ready for one launch. While nothing is
 * recording, they are set so that the kernel writes nothing.
 */
LEVER_CALL_ void lever_launch_begin(struct lever_launch *launch, void *buffer, size_t size);

/**
 * The same for a buffer that the host cannot reach: this fills only its first
 * lever_buffer_size(0) bytes, and the caller has the device zero the rest.
 */
LEVER_CALL_ void lever_launch_begin_remote(struct lever_launch *launch, void *header, size_t size);

/**
 * Once the kernel has ended, put the buffer, or a copy of it, in the trace. With NULL, the trace
 * says that the launch was lost.
 */
LEVER_CALL_ void lever_launch_end(struct lever_launch *launch, const void *buffer);

#else

static LEVER_INLINE_ void lever_launch_begin(struct lever_launch *launch, void *buffer, size_t size)
{
	(void)launch;
	if (buffer && size >= lever_buffer_size(0))
		__builtin_memset(buffer, 0, lever_buffer_size(0));
}

#define lever_launch_begin_remote lever_launch_begin

static LEVER_INLINE_ void lever_launch_end(struct lever_launch *launch, const void *buffer)
{
	(void)launch;
	(void)buffer;
}

#endif

#ifdef __cplusplus
}
#endif

/*
 * lever_cuda_begin() and lever_hip_begin() give the kernel's argument, which is NULL while nothing
 * is recording or the stream is being captured. The matching end waits for the stream.
 */
#define LEVER_STREAM_CALLS_(api)                                                                 \
	static __inline__ __attribute__((unused)) uint32_t *lever_##api##_begin(                 \
		struct lever_launch *launch, size_t records, api##Stream_t stream)               \
	{                                                                                        \
		uint32_t header[LEVER_HEADER_WORDS];                                             \
		size_t size = lever_buffer_size(records);                                        \
		enum api##StreamCaptureStatus capture = api##StreamCaptureStatusNone;            \
		launch->device = LEVER_NULL_;                                                    \
		launch->cause = 0;                                                               \
		if (!lever_is_recording() ||                                                     \
		    api##StreamIsCapturing(stream, &capture) != api##Success ||                  \
		    capture != api##StreamCaptureStatusNone)                                     \
			return LEVER_NULL_;                                                      \
		lever_launch_begin_remote(launch, header, size);                                 \
		if (api##MallocAsync(&launch->device, size, stream) != api##Success ||           \
		    api##MemsetAsync(launch->device, 0, size, stream) != api##Success ||         \
		    api##MemcpyAsync(launch->device, header, sizeof(header),                     \
				     api##MemcpyHostToDevice, stream) != api##Success) {         \
			if (launch->device)                                                      \
				(void)api##FreeAsync(launch->device, stream);                    \
			(void)api##GetLastError();                                               \
			launch->device = LEVER_NULL_;                                            \
		}                                                                                \
		return LEVER_AS_(uint32_t *, launch->device);                                    \
	}                                                                                        \
	static __inline__ __attribute__((unused)) void lever_##api##_end(                        \
		struct lever_launch *launch, api##Stream_t stream)                               \
	{                                                                                        \
		void *copy = launch->device ? malloc(launch->size) : LEVER_NULL_;                \
		int whole = copy &&                                                              \
			    api##MemcpyAsync(copy, launch->device, launch->size,                 \
					     api##MemcpyDeviceToHost, stream) == api##Success && \
			    api##StreamSynchronize(stream) == api##Success;                      \
		lever_launch_end(launch, whole ? copy : LEVER_NULL_);                            \
		free(copy);                                                                      \
		if (launch->device)                                                              \
			(void)api##FreeAsync(launch->device, stream);                            \
		launch->device = LEVER_NULL_;                                                    \
	}

#ifdef __CUDA_RUNTIME_API_H__
LEVER_STREAM_CALLS_(cuda)
#endif
#ifdef HIP_INCLUDE_HIP_HIP_RUNTIME_API_H
LEVER_STREAM_CALLS_(hip)
#endif

#ifdef __OPENCL_CL_H

/** The kernel's argument, which is NULL while nothing is recording. */
static __inline__ __attribute__((unused)) cl_mem
lever_opencl_begin(struct lever_launch *launch, size_t records, cl_command_queue queue)
{
	size_t size = lever_buffer_size(records);
	cl_context context;
	launch->device = LEVER_NULL_;
	if (!lever_is_recording())
		return LEVER_NULL_;
	void *blank = malloc(size);
	lever_launch_begin(launch, blank, size);
	if (blank && clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context,
					   LEVER_NULL_) == CL_SUCCESS)
		launch->device = clCreateBuffer(context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
						size, blank, LEVER_NULL_);
	free(blank);
	return LEVER_AS_(cl_mem, launch->device);
}

/** Waits for the queue. */
static __inline__ __attribute__((unused)) void lever_opencl_end(struct lever_launch *launch,
								cl_command_queue queue)
{
	cl_mem buffer = LEVER_AS_(cl_mem, launch->device);
	void *copy = buffer ? malloc(launch->size) : LEVER_NULL_;
	int whole = copy && clFinish(queue) == CL_SUCCESS &&
		    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, launch->size, copy, 0,
					LEVER_NULL_, LEVER_NULL_) == CL_SUCCESS;
	lever_launch_end(launch, whole ? copy : LEVER_NULL_);
	free(copy);
	if (buffer)
		clReleaseMemObject(buffer);
	launch->device = LEVER_NULL_;
}

#endif
#endif
