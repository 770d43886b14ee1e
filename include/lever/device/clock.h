/* SPDX-License-Identifier: MIT */
/* Each device's counter. Include <lever/device.h> instead of this. */
#ifndef LEVER_DEVICE_CLOCK_H
#define LEVER_DEVICE_CLOCK_H

#if defined(__OPENCL_C_VERSION__) || defined(__OPENCL_VERSION__)
#define LEVER_OPENCL_
#define LEVER_GLOBAL_ __global
typedef uint lever_u32;
typedef ulong lever_tick;
#else
#include <stdint.h>
#define LEVER_GLOBAL_
typedef uint32_t lever_u32;
typedef uint64_t lever_tick;
#endif

#if defined(__AMDGCN__) && (defined(LEVER_OPENCL_) || defined(__HIP_DEVICE_COMPILE__))
#define LEVER_AMD_
#elif defined(__CUDA_ARCH__) || \
	(defined(LEVER_OPENCL_) && (defined(__NVPTX__) || defined(__NV_CL_C_VERSION)))
#define LEVER_NVIDIA_
#endif

#if defined(__CUDACC__) || defined(__CUDA__) || defined(__HIP__)
#define LEVER_DEVICE_ static __inline__ __attribute__((host, device, always_inline, unused))
#elif defined(LEVER_OPENCL_)
#define LEVER_DEVICE_ static inline __attribute__((always_inline, unused))
#else
#define LEVER_DEVICE_ \
	static __inline__ __attribute__((always_inline, no_instrument_function, unused))
#endif

#ifdef __cplusplus
#define LEVER_AS_(type, x) static_cast<type>(x)
#else
#define LEVER_AS_(type, x) ((type)(x))
#endif
#define LEVER_U32_(x) LEVER_AS_(lever_u32, x)

/* This is PoCL, whose version 6 aborts at any inline assembly. */
#if defined(LEVER_OPENCL_) && (defined(__x86_64__) || defined(__aarch64__))
#define LEVER_OPENCL_CPU_
#endif

/* No memory access, and no other read, crosses this. */
#ifdef LEVER_OPENCL_CPU_
#define LEVER_FENCE_() __atomic_signal_fence(__ATOMIC_SEQ_CST)
#else
#define LEVER_FENCE_() __asm__ __volatile__("" : : : "memory")
#endif

/*
 * Each branch gives the counter, its width, and the steady counter. A narrow counter also has
 * LEVER_STEADY_RATIO: the most ticks that it can make in one tick of the steady one.
 */
#if defined(LEVER_DISABLE)

#define LEVER_COUNTER_BITS 64
#define LEVER_COUNTER_READ() 0
#define LEVER_STEADY_READ() 0

#elif defined(LEVER_COUNTER_READ) /* The user's own, for a device that is not below. */

#ifndef LEVER_COUNTER_BITS
#define LEVER_COUNTER_BITS 64
#endif
#ifndef LEVER_STEADY_READ
#define LEVER_STEADY_READ() LEVER_COUNTER_READ()
#endif

#elif defined(LEVER_NVIDIA_)

LEVER_DEVICE_ lever_tick lever_clock64_(void)
{
	lever_tick tick;
	__asm__ __volatile__("mov.u64 %0, %%clock64;" : "=l"(tick) : : "memory");
	return tick;
}

LEVER_DEVICE_ lever_tick lever_globaltimer_(void)
{
	lever_tick tick;
	__asm__ __volatile__("mov.u64 %0, %%globaltimer;" : "=l"(tick) : : "memory");
	return tick;
}

#define LEVER_COUNTER_BITS 64
#define LEVER_COUNTER_READ() lever_clock64_()
#define LEVER_STEADY_READ() lever_globaltimer_()

#elif defined(LEVER_AMD_)

/* gfx9 and gfx10.1 have s_memtime; gfx11 has 20 bits of SHADER_CYCLES, and gfx12 all of it. */
#if defined(__GFX11__) || defined(__gfx1100__) || defined(__gfx1101__) || defined(__gfx1102__) || \
	defined(__gfx1103__)
#define LEVER_COUNTER_BITS 20
#define LEVER_STEADY_RATIO 40 /* 4 GHz against 100 MHz. */
#define LEVER_COUNTER_READ() __builtin_readcyclecounter()
#define LEVER_STEADY_READ() __builtin_amdgcn_s_sendmsg_rtnl(0x83)
#elif defined(__GFX12__)
#define LEVER_COUNTER_BITS 64
#define LEVER_COUNTER_READ() __builtin_readcyclecounter()
#define LEVER_STEADY_READ() __builtin_amdgcn_s_sendmsg_rtnl(0x83)
#else
/* By name, since for gfx10.3 the generic builtin picks the 20-bit register. */
#define LEVER_COUNTER_BITS 64
#define LEVER_COUNTER_READ() __builtin_amdgcn_s_memtime()
#define LEVER_STEADY_READ() __builtin_amdgcn_s_memrealtime()
#endif

#elif defined(__x86_64__) || defined(__aarch64__) /* With OpenCL too, as under PoCL. */

/* The barrier makes the read wait for the work before it. */
LEVER_DEVICE_ lever_tick lever_counter_(void)
{
#if defined(LEVER_OPENCL_CPU_) && defined(__x86_64__)
	__builtin_ia32_lfence();
	return __builtin_ia32_rdtsc();
#elif defined(LEVER_OPENCL_CPU_)
	__builtin_arm_isb(15);
	return __builtin_arm_rsr64("cntvct_el0");
#elif defined(__x86_64__)
	lever_tick low, high;
	__asm__ __volatile__("lfence\n\trdtsc" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
#else
	lever_tick tick;
	__asm__ __volatile__("isb\n\tmrs %0, cntvct_el0" : "=r"(tick) : : "memory");
	return tick;
#endif
}

#define LEVER_COUNTER_BITS 64
#define LEVER_COUNTER_READ() lever_counter_()
#define LEVER_STEADY_READ() lever_counter_()

#elif defined(cl_khr_kernel_clock) && defined(__opencl_c_kernel_clock_scope_sub_group)

#define LEVER_COUNTER_BITS 0 /* The extension does not say. */
#define LEVER_COUNTER_READ() clock_read_sub_group()
#ifdef __opencl_c_kernel_clock_scope_device
#define LEVER_STEADY_READ() clock_read_device()
#else
#define LEVER_STEADY_READ() clock_read_sub_group()
#endif

#else /* The kernel runs as it would without lever, and `lever kernel` says why. */

#define LEVER_NO_CLOCK_
#define LEVER_COUNTER_BITS 64
#define LEVER_COUNTER_READ() 0
#define LEVER_STEADY_READ() 0

#endif

/** The width of lever_clock(): 20, 32 or 64; or 0 if the device does not say. */
#ifdef LEVER_STEADY_CLOCK
#define LEVER_CLOCK_BITS 64
#else
#define LEVER_CLOCK_BITS LEVER_COUNTER_BITS
#endif

/** A counter that is coarser and dearer to read, but is 64 bits wide and keeps one rate. */
LEVER_DEVICE_ lever_tick lever_steady_clock(void)
{
#ifdef LEVER_DISABLE
	return 0;
#else
	LEVER_FENCE_();
	lever_tick tick = LEVER_STEADY_READ();
	LEVER_FENCE_();
	return tick;
#endif
}

/** The device's free-running counter. Only compare readings that one invocation made. */
LEVER_DEVICE_ lever_tick lever_clock(void)
{
#if defined(LEVER_STEADY_CLOCK) || defined(LEVER_DISABLE)
	return lever_steady_clock();
#else
	LEVER_FENCE_();
	lever_tick tick = LEVER_COUNTER_READ();
	LEVER_FENCE_();
	return tick;
#endif
}

/**
 * The ticks from one reading to a later one, on a counter of so many bits. Given 0, it takes a
 * counter that went backwards to be the narrowest of 20, 32 and 64 bits that could hold `start`.
 */
LEVER_DEVICE_ lever_tick lever_ticks_modulo(lever_tick start, lever_tick end, lever_u32 bits)
{
	if (!bits)
		bits = end >= start || start >> 32 ? 64 : start >> 20 ? 32 : 20;
	return (end - start) & ~LEVER_AS_(lever_tick, 0) >> (64 - bits);
}

/** The ticks from one lever_clock() to a later one, if the counter went round at most once. */
LEVER_DEVICE_ lever_tick lever_ticks_between(lever_tick start, lever_tick end)
{
	return lever_ticks_modulo(start, end, LEVER_CLOCK_BITS);
}

#endif
