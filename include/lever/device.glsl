// SPDX-License-Identifier: MIT
//
// lever: time regions inside a Vulkan compute shader. The macros are those of <lever/device.h>,
// which describes them, but LEVER_KERNEL() takes no buffer, and any function may have regions.
//
//	#version 450
//	#extension GL_GOOGLE_include_directive : require
//	#define LEVER_SET 0
//	#define LEVER_BINDING 1
//	#include "lever/device.glsl"
//
// It needs Vulkan 1.1, and shaderSubgroupClock of VK_KHR_shader_clock; with LEVER_STEADY_CLOCK,
// shaderDeviceClock instead. With LEVER_DISABLE it needs nothing, and declares no buffer.
#ifndef LEVER_DEVICE_GLSL
#define LEVER_DEVICE_GLSL

// 64 bits, low word first, so that shaderInt64 is not needed.
#define lever_tick uvec2

#ifndef LEVER_DISABLE
#ifdef LEVER_STEADY_CLOCK
#extension GL_EXT_shader_realtime_clock : require
#else
#extension GL_ARB_shader_clock : require
#endif
#extension GL_EXT_control_flow_attributes : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#endif

#include "device/layout.h"

#if defined(LEVER_DISABLE)
#define lever_clock() uvec2(0u)
#elif defined(LEVER_STEADY_CLOCK)
#define lever_clock() clockRealtime2x32EXT()
#else
#define lever_clock() clock2x32ARB()
#endif

// Vulkan does not tell the counter's width. One that went backwards is taken to be the narrowest
// of 20, 32 and 64 bits that could hold `start`.
lever_tick lever_ticks_between(lever_tick start, lever_tick end)
{
	uint borrow = uint(end.x < start.x);
	uvec2 ticks = uvec2(end.x - start.x, end.y - start.y - borrow);
	bool wrapped = (start.y | end.y) < borrow;
	uvec2 mask = uvec2(start.x < 0x100000u ? 0xfffffu : ~0u, 0u);
	return ticks & mix(uvec2(~0u), mask, bvec2(wrapped));
}

#ifndef LEVER_DISABLE

#if !defined(LEVER_SET) || !defined(LEVER_BINDING)
#error Define LEVER_SET and LEVER_BINDING: where the storage buffer for the ticks is bound.
#endif

#define LEVER_KERNEL() lever_start_(gl_WorkGroupSize)
#define LEVER_REGION_BEGIN(id) lever_region_ lever_region_##id = lever_region_begin_(uint(id))
#define LEVER_REGION_END(id) lever_region_end_(lever_region_##id)
#define LEVER_LOOP_BEGIN(id) lever_region_ lever_loop_##id = lever_region_begin_(uint(id))
#define LEVER_LOOP_STEP(id) lever_loop_##id.steps++
#define LEVER_LOOP_END(id) lever_loop_end_(lever_loop_##id)
#define LEVER_SUM(id) lever_sum_ lever_sum_##id = lever_sum_start_(uint(id))
#define LEVER_SUM_BEGIN(id) lever_sum_begin_(lever_sum_##id)
#define LEVER_SUM_END(id) lever_sum_end_(lever_sum_##id)
#define LEVER_SUM_SAVE(id) lever_sum_save_(lever_sum_##id)
#define LEVER_KEEP(variable) lever_keep_(variable)

// The rest is not for use.

#ifdef LEVER_PER_INVOCATION
#define LEVER_EACH_LANE_ true
#else
#define LEVER_EACH_LANE_ false
#endif
#ifdef LEVER_STEADY_CLOCK
#define LEVER_STEADY_ LEVER_OPTION_STEADY
#else
#define LEVER_STEADY_ 0u
#endif
#define LEVER_OPTIONS_ (uint(LEVER_EACH_LANE_) * LEVER_OPTION_PER_INVOCATION | LEVER_STEADY_)

layout(std430, set = LEVER_SET, binding = LEVER_BINDING) restrict buffer lever_block_
{
	uvec4 quads[];
} lever_buffer_;

#define LEVER_WORD_(at) lever_buffer_.quads[(at) / 4u][(at) % 4u]

struct lever_region_ {
	uvec2 start;
	uint id, outer, steps;
};

struct lever_sum_ {
	lever_region_ pass;
	uvec2 ticks;
	float weighed; // The ticks over the lanes at work if each lane records; else times them.
	uint passes, least, most;
};

uvec4 lever_given_;
uint lever_home_, lever_next_, lever_writers_, lever_workgroup_, lever_lanes_, lever_open_;

uint lever_narrow_(uvec2 ticks)
{
	return ticks.y != 0u ? ~0u : ticks.x;
}

float lever_real_(uvec2 ticks)
{
	return float(ticks.y) * 4294967296.0 + float(ticks.x);
}

uint lever_count_lanes_(uvec4 mask)
{
	ivec4 counts = bitCount(mask);
	return uint(counts.x + counts.y + counts.z + counts.w);
}

bool lever_is_first_(uvec4 mask)
{
	return (mask & gl_SubgroupLtMask) == uvec4(0u);
}

// Calibrates, leaving out the longest read, which an interrupt may have made so; then writes the
// header. Each is a loop with one read or one store, since lavapipe runs through all of a branch
// even when no lane takes it.
void lever_describe_(uint size)
{
	uvec2 now = uvec2(0u);
	uint total = 0u, longest = 0u, i = 0u, at = LEVER_AT_LAUNCHES;
	[[dont_unroll]] do {
		uint last = now.x;
		now = lever_clock();
		uint ticks = i != 0u ? (now.x - last) & 0xfffffu : 0u;
		total += ticks;
		longest = max(longest, ticks);
	} while (i++ <= LEVER_CALIBRATION_READS);
	[[dont_unroll]] do {
		uint value = lever_given_[LEVER_AT_LAUNCHES] + 1u;
		value = at == LEVER_AT_BACK_END ? LEVER_BACK_END_VULKAN : value;
		value = at == LEVER_AT_CLOCK_BITS ? 0u : value;
		value = at == LEVER_AT_SUBGROUP_SIZE ? gl_SubgroupSize : value;
		value = at == LEVER_AT_WORKGROUP_SIZE ? size : value;
		value = at == LEVER_AT_GRID ? gl_NumWorkGroups.x : value;
		value = at == LEVER_AT_GRID + 1u ? gl_NumWorkGroups.y : value;
		value = at == LEVER_AT_GRID + 2u ? gl_NumWorkGroups.z : value;
		value = at == LEVER_AT_READ_TICKS ? total - longest : value;
		value = at == LEVER_AT_READING ? now.x : value;
		value = at == LEVER_AT_READING + 1u ? now.y : value;
		value = at == LEVER_AT_OPTIONS ? LEVER_OPTIONS_ : value;
		LEVER_WORD_(at) = value;
	} while (at++ < LEVER_AT_OPTIONS);
}

void lever_start_(uvec3 sizes)
{
	uvec3 grid = gl_NumWorkGroups, at = gl_WorkGroupID;
	uint size = sizes.x * sizes.y * sizes.z;
	uint each = LEVER_EACH_LANE_ ? size : gl_NumSubgroups;
	uint own = LEVER_EACH_LANE_ ? gl_LocalInvocationIndex : gl_SubgroupID;
	lever_given_ = lever_buffer_.quads[0];
	lever_workgroup_ = (at.z * grid.y + at.y) * grid.x + at.x;
	lever_writers_ = grid.x * grid.y * grid.z * each;
	lever_next_ = lever_workgroup_ * each + own;
	if ((size & size - 1u) == 0u) // Its subgroups are all alike, which saves a ballot.
		lever_lanes_ = min(uint(float(size) / float(gl_NumSubgroups) + 0.5), gl_SubgroupSize);
	else
		lever_lanes_ = lever_count_lanes_(subgroupBallot(true));
	lever_open_ = 0u;

	// A subgroup's other lanes cannot know how many records its first has written.
	bool owner = LEVER_EACH_LANE_ || gl_SubgroupInvocationID == 0u;
	bool fits = float(grid.x) * float(grid.y) * float(grid.z) * float(each) < 2e9;
	lever_home_ = owner && fits && own < each ? lever_given_[LEVER_AT_HOME] : 0u;
	if ((lever_workgroup_ | gl_LocalInvocationIndex) == 0u && lever_given_[LEVER_AT_POOL] != 0u)
		lever_describe_(size);
}

void lever_write_(lever_region_ region, uvec2 ticks, uint lanes, uint flags, uvec3 rest)
{
	uint index = lever_next_, pool = lever_given_[LEVER_AT_POOL];
	bool placed = index < lever_home_;
	lever_next_ += placed ? lever_writers_ : 0u;
	if (!placed && pool != 0u) {
		uint claimed = atomicAdd(LEVER_WORD_(LEVER_AT_CLAIMED), 1u);
		placed = claimed + 1u <= pool;
		// The place before the first is LEVER_AT_WRAPPED.
		index = claimed == ~0u ? claimed : claimed + lever_given_[LEVER_AT_HOME];
	}
	if (placed) {
		uint invocation = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
		uint quad = LEVER_HEADER_WORDS / 4u + index * 2u;
		lever_buffer_.quads[quad] = uvec4(region.id | region.outer << 8 | lanes << 16,
						  lever_workgroup_, invocation & 0xffffu, ticks.x);
		// The buffer starts as zeros, and the compiler often knows that two of these are.
		lever_buffer_.quads[quad + 1u].xz =
			uvec2((ticks.y & 0xffffu) | lever_lanes_ << 16 | flags << 24, rest.y);
		if (rest.x != 0u)
			lever_buffer_.quads[quad + 1u].y = rest.x;
		if (rest.z != 0u)
			lever_buffer_.quads[quad + 1u].w = rest.z;
	}
}

lever_region_ lever_region_begin_(uint id)
{
	uint outer = lever_open_;
	lever_open_ = min(id, LEVER_REGIONS_MAX - 1u) + 1u;
	return lever_region_(lever_clock(), lever_open_, outer, 0u);
}

uvec2 lever_close_(lever_region_ region)
{
	lever_open_ = region.outer;
	return lever_ticks_between(region.start, lever_clock());
}

void lever_region_end_(lever_region_ region)
{
	uvec2 ticks = lever_close_(region);
	uvec4 mask = subgroupBallot(true);
	if (LEVER_EACH_LANE_ || lever_is_first_(mask))
		lever_write_(region, ticks, lever_count_lanes_(mask) * LEVER_LANE_UNIT, 0u,
			     LEVER_EACH_LANE_ ? uvec3(0u) : uvec3(0u, mask.xy));
}

void lever_loop_end_(lever_region_ region)
{
	uvec2 ticks = lever_close_(region);
	uvec4 mask = subgroupBallot(true);
	uint lanes = lever_count_lanes_(mask) * LEVER_LANE_UNIT, most = subgroupMax(region.steps);
#ifdef LEVER_PER_INVOCATION
	lever_write_(region, ticks, lanes, LEVER_RECORD_LOOP, uvec3(region.steps, most, 0u));
#else
	float busy = subgroupAdd(float(region.steps)) / float(max(most, 1u));
	lanes = most != 0u ? uint(busy * float(LEVER_LANE_UNIT) + 0.5) : lanes;
	if (lever_is_first_(mask))
		lever_write_(region, ticks, lanes, LEVER_RECORD_LOOP, uvec3(most, mask.xy));
#endif
}

lever_sum_ lever_sum_start_(uint id)
{
	return lever_sum_(lever_region_(uvec2(0u), id + 1u, 0u, 0u), uvec2(0u), 0.0, 0u, ~0u, 0u);
}

void lever_sum_begin_(inout lever_sum_ sum)
{
	sum.pass = lever_region_begin_(sum.pass.id - 1u);
}

void lever_sum_end_(inout lever_sum_ sum)
{
	uvec2 ticks = lever_close_(sum.pass);
	uvec4 mask = subgroupBallot(true);
	float lanes = float(lever_count_lanes_(mask));
	if (LEVER_EACH_LANE_ || lever_is_first_(mask)) {
		uint carry;
		sum.ticks.x = uaddCarry(sum.ticks.x, ticks.x, carry);
		sum.ticks.y += ticks.y + carry;
		sum.passes++;
		sum.least = min(sum.least, lever_narrow_(ticks));
		sum.most = max(sum.most, lever_narrow_(ticks));
		sum.weighed += lever_real_(ticks) * (LEVER_EACH_LANE_ ? 1.0 / lanes : lanes);
	}
}

void lever_sum_save_(inout lever_sum_ sum)
{
	float ticks = lever_real_(sum.ticks), lanes = float(lever_lanes_);
	if (sum.weighed > 0.0)
		lanes = LEVER_EACH_LANE_ ? ticks / sum.weighed : sum.weighed / ticks;
	if (sum.passes != 0u)
		lever_write_(sum.pass, sum.ticks, uint(lanes * float(LEVER_LANE_UNIT) + 0.5),
			     LEVER_RECORD_SUM, uvec3(sum.passes, sum.least, sum.most));
	sum = lever_sum_start_(sum.pass.id - 1u);
}

// The value decides on a store, so it has to be there before the next read.
void lever_keep_(uint bits)
{
	if (bits == lever_given_[LEVER_AT_UNLIKELY])
		LEVER_WORD_(LEVER_AT_SINK) = 1u;
}

void lever_keep_(int value)
{
	lever_keep_(uint(value));
}

void lever_keep_(float value)
{
	lever_keep_(floatBitsToUint(value));
}

#else // LEVER_DISABLE

#define LEVER_KERNEL()
#define LEVER_REGION_BEGIN(id)
#define LEVER_REGION_END(id)
#define LEVER_LOOP_BEGIN(id)
#define LEVER_LOOP_STEP(id)
#define LEVER_LOOP_END(id)
#define LEVER_SUM(id)
#define LEVER_SUM_BEGIN(id)
#define LEVER_SUM_END(id)
#define LEVER_SUM_SAVE(id)
#define LEVER_KEEP(variable)

#endif
#endif
