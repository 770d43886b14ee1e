/* SPDX-License-Identifier: MIT */
/* Where an invocation runs, and with which others. Include <lever/device.h> instead of this. */
#ifndef LEVER_DEVICE_PLACE_H
#define LEVER_DEVICE_PLACE_H

#include "clock.h"
#include "layout.h"

struct lever_place_ {
	lever_u32 grid[3], workgroup, size, invocation;
};

#if defined(LEVER_OPENCL_)
#define LEVER_BACK_END_ LEVER_BACK_END_OPENCL
#define LEVER_GRID_(axis, n) LEVER_U32_(get_num_groups(n))
#define LEVER_GROUP_(axis, n) LEVER_U32_(get_group_id(n))
#define LEVER_LOCAL_(axis, n) LEVER_U32_(get_local_id(n))
#if __OPENCL_C_VERSION__ >= 200 && (defined(LEVER_AMD_) || defined(__SPIR__) || defined(__SPIRV__))
/* The last workgroup may be smaller. */
#define LEVER_SIZE_(axis, n) LEVER_U32_(get_enqueued_local_size(n))
#define LEVER_EXTENT_(axis, n) LEVER_U32_(get_local_size(n))
#else
#define LEVER_SIZE_(axis, n) LEVER_U32_(get_local_size(n))
#endif
#elif defined(LEVER_AMD_)
#define LEVER_BACK_END_ LEVER_BACK_END_HIP
#define LEVER_GRID_(axis, n) \
	((__builtin_amdgcn_grid_size_##axis() + LEVER_SIZE_(axis, n) - 1) / LEVER_SIZE_(axis, n))
#define LEVER_GROUP_(axis, n) __builtin_amdgcn_workgroup_id_##axis()
#define LEVER_LOCAL_(axis, n) __builtin_amdgcn_workitem_id_##axis()
#define LEVER_SIZE_(axis, n) LEVER_U32_(__builtin_amdgcn_workgroup_size_##axis())
#elif defined(LEVER_NVIDIA_)
#define LEVER_BACK_END_ LEVER_BACK_END_CUDA
#define LEVER_GRID_(axis, n) gridDim.axis
#define LEVER_GROUP_(axis, n) blockIdx.axis
#define LEVER_LOCAL_(axis, n) threadIdx.axis
#define LEVER_SIZE_(axis, n) blockDim.axis
#else
#define LEVER_BACK_END_ LEVER_BACK_END_CPU
#define LEVER_GRID_(axis, n) 1u
#define LEVER_GROUP_(axis, n) 0u
#define LEVER_LOCAL_(axis, n) 0u
#define LEVER_SIZE_(axis, n) 1u
#endif
#ifndef LEVER_EXTENT_
#define LEVER_EXTENT_ LEVER_SIZE_
#endif

LEVER_DEVICE_ struct lever_place_ lever_place_at_(lever_u32 workgroup, lever_u32 workgroups,
						  lever_u32 invocation, lever_u32 size)
{
	struct lever_place_ place = { { workgroups, 1, 1 }, workgroup, size, invocation };
	return place;
}

LEVER_DEVICE_ struct lever_place_ lever_place_here_(void)
{
	struct lever_place_ place = {
		{ LEVER_GRID_(x, 0), LEVER_GRID_(y, 1), LEVER_GRID_(z, 2) },
		(LEVER_GROUP_(z, 2) * LEVER_GRID_(y, 1) + LEVER_GROUP_(y, 1)) * LEVER_GRID_(x, 0) +
			LEVER_GROUP_(x, 0),
		LEVER_SIZE_(x, 0) * LEVER_SIZE_(y, 1) * LEVER_SIZE_(z, 2),
		(LEVER_LOCAL_(z, 2) * LEVER_EXTENT_(y, 1) + LEVER_LOCAL_(y, 1)) *
				LEVER_EXTENT_(x, 0) +
			LEVER_LOCAL_(x, 0),
	};
	return place;
}

/* The lanes that are running this very instruction, a value of one of them, and the unit + 1. */
#if defined(LEVER_NVIDIA_)

#define LEVER_LOCK_STEP_ 1
#define LEVER_SUBGROUP_SIZE_ 32u

LEVER_DEVICE_ lever_tick lever_active_(void)
{
	lever_u32 mask;
	__asm__ __volatile__("activemask.b32 %0;" : "=r"(mask));
	return mask;
}

LEVER_DEVICE_ lever_u32 lever_of_lane_(lever_u32 value, lever_u32 lane, lever_tick active)
{
	__asm__ __volatile__("shfl.sync.idx.b32 %0, %0, %1, 31, %2;"
			     : "+r"(value)
			     : "r"(lane), "r"(LEVER_U32_(active)));
	return value;
}

LEVER_DEVICE_ lever_u32 lever_unit_(void)
{
	lever_u32 unit;
	__asm__ __volatile__("mov.u32 %0, %%smid;" : "=r"(unit));
	return unit + 1;
}

#elif defined(LEVER_AMD_)

#define LEVER_LOCK_STEP_ 1
#if __has_builtin(__builtin_amdgcn_wavefrontsize)
#define LEVER_SUBGROUP_SIZE_ LEVER_U32_(__builtin_amdgcn_wavefrontsize())
#else
#define LEVER_SUBGROUP_SIZE_ LEVER_U32_(__AMDGCN_WAVEFRONT_SIZE)
#endif

LEVER_DEVICE_ lever_tick lever_active_(void)
{
	return __builtin_amdgcn_read_exec() &
	       ~LEVER_AS_(lever_tick, 0) >> (64 - LEVER_SUBGROUP_SIZE_);
}

LEVER_DEVICE_ lever_u32 lever_of_lane_(lever_u32 value, lever_u32 lane, lever_tick active)
{
	(void)active;
	return LEVER_U32_(__builtin_amdgcn_readlane(value, lane));
}

/* The operand of s_getreg is (bits - 1) << 11 | offset << 6 | register. */
LEVER_DEVICE_ lever_u32 lever_unit_(void)
{
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
	/* HW_ID1: the workgroup processor, shader array and shader engine. */
	lever_u32 id = __builtin_amdgcn_s_getreg(10 << 11 | 10 << 6 | 23);
	return ((id & 15) | (id >> 6 & 1) << 4 | id >> 8 << 5) + 1;
#elif defined(__gfx940__) || defined(__gfx941__) || defined(__gfx942__) || defined(__gfx950__)
	/* HW_ID: the compute unit and shader engine. XCC_ID: the die. */
	return (__builtin_amdgcn_s_getreg(7 << 11 | 8 << 6 | 4) |
		__builtin_amdgcn_s_getreg(3 << 11 | 20) << 8) +
	       1;
#elif defined(__GFX9__)
	return __builtin_amdgcn_s_getreg(7 << 11 | 8 << 6 | 4) + 1;
#else
	return 0;
#endif
}

#else

#define LEVER_LOCK_STEP_ 0
#define LEVER_SUBGROUP_SIZE_ 1u

LEVER_DEVICE_ lever_tick lever_active_(void)
{
	return 1;
}

LEVER_DEVICE_ lever_u32 lever_of_lane_(lever_u32 value, lever_u32 lane, lever_tick active)
{
	(void)lane;
	(void)active;
	return value;
}

#if defined(LEVER_OPENCL_) || defined(__CUDACC__) || defined(__HIP__)
#define lever_unit_() 0u
#else
/* Under another name, as <sched.h> declares it only for some feature macros. */
extern int lever_getcpu_(void) __asm__("sched_getcpu");
#define lever_unit_() LEVER_U32_(lever_getcpu_() + 1)
#endif

#endif

LEVER_DEVICE_ lever_u32 lever_count_lanes_(lever_tick mask)
{
#if defined(LEVER_OPENCL_)
	return LEVER_U32_(popcount(mask));
#elif defined(LEVER_NVIDIA_)
	return LEVER_U32_(__popc(LEVER_U32_(mask)));
#else
	return LEVER_U32_(__builtin_popcountll(mask));
#endif
}

LEVER_DEVICE_ lever_u32 lever_first_lane_(lever_tick mask)
{
	return lever_count_lanes_(~mask & (mask - 1));
}

/** Returns what the word held before. */
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it.
LEVER_DEVICE_ lever_u32 lever_increment_(LEVER_GLOBAL_ lever_u32 *word)
{
#if defined(LEVER_OPENCL_)
	return atomic_inc(word);
#elif defined(LEVER_NVIDIA_)
	return atomicAdd(word, 1u);
#else
	return __atomic_fetch_add(word, 1u, __ATOMIC_RELAXED);
#endif
}

#endif
