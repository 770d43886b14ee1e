/*
 * How agents describe device work, so that one analysis reads it from any of them.
 *
 * A call that the program makes is a zone with one of the CALL_ categories, an id, and
 * FIELD_BLOCKING if it waits for the device. What the device does for it is a span with one of the
 * WORK_ categories and that id as its cause. A kernel's span has the kernel's name.
 */
#ifndef LEVER_FORMAT_DEVICE_WORK_H
#define LEVER_FORMAT_DEVICE_WORK_H

#define CALL_OPENACC "openacc"
#define CALL_CUDA_RUNTIME "cuda_runtime"
#define CALL_CUDA_DRIVER "cuda_driver"
#define CALL_OPENCL "opencl"
#define CALL_VULKAN "vulkan"

#define WORK_ALLOC "device_alloc"
#define WORK_H2D "device_h2d"
#define WORK_KERNEL "device_kernel"
#define WORK_D2H "device_d2h"
#define WORK_D2D "device_d2d"
#define WORK_MEMSET "device_memset"
#define WORK_FREE "device_free"
#define WORK_OTHER "device_other" // Such as a mapping, or a batch that holds kernels.
#define WORK_WAIT "device_wait" // Its cause waited for the device.

// Marks.
#define MARK_COPY "device_copy_arguments" // Addresses for the copy of the call in FIELD_CALL.
#define MARK_PART "device_copy_part" // Data of the copy with the id in FIELD_CALL.
#define MARK_FILTERED "device_filtered"

enum blocking { BLOCKS_FOR_OWN_WORK = 1, BLOCKS_FOR_EARLIER_WORK };

/** Smaller copies are neither hashed nor called wasted: runtimes make them for their own ends. */
#define HASHED_MIN 1024

/** How `lever record` tells agents what to do: enum work_option, a colon, the least copy to keep.
 */
#define WORK_VARIABLE "LEVER_GPU"

enum work_option {
	KEEP_ALLOC = 1,
	KEEP_COPY = 2,
	KEEP_LAUNCH = 4,
	KEEP_WAIT = 8,
	KEEP_OTHER = 16,
	KEEP_ALL = 31,
	OPTION_HASH = 32,
	OPTION_WHOLE_GRAPHS = 64,
};

#endif
