/* A region round work that is easy to find in any assembly: a square root. */
#include <lever/device.h>

#ifdef __OPENCL_C_VERSION__
__kernel void timed(__global float *data, lever_buffer ticks)
#else
extern "C" __attribute__((global)) void timed(float *data, lever_buffer ticks)
#endif
{
	LEVER_KERNEL(ticks);
	__asm__ __volatile__("/* calibrated */" : : : "memory");
	float x = data[0];
	LEVER_REGION_BEGIN(0);
	LEVER_KEEP(x);
	x = __builtin_sqrtf(x); // Only LEVER_KEEP() uses the result.
	LEVER_KEEP(x);
	LEVER_REGION_END(0);
}
