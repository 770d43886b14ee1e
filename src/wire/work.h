/*
 * How agents describe device work, so that one analysis reads it from any of them.
 *
 * A call that the program makes is a zone with one of the CALL_ categories, an id, and
 * FIELD_BLOCKING if it waits for the device. What the device does for it is a span with one of the
 * WORK_ categories and that id as its cause. A kernel's span has the kernel's name.
 */
#ifndef LEVER_WIRE_WORK_H
#define LEVER_WIRE_WORK_H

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
#define WORK_OTHER "device_other" // Such as a batch that holds kernels. It is in no total.

#endif
