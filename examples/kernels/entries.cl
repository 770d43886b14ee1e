/* The kernels' entry points in OpenCL C. */
#include <lever/device.h>

#define DEVICE static inline
#define GLOBAL __global
#include <kernels.h>

#define ENTRY(name)                                                                  \
	__kernel void name##_entry(__global uint *data, uint n, lever_buffer ticks) \
	{                                                                            \
		LEVER_KERNEL(ticks);                                                 \
		name(lever_kernel, data, (uint)get_global_id(0), n);                 \
	}
KERNELS(ENTRY)
