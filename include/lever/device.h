/* SPDX-License-Identifier: MIT */
/*
 * lever: time regions inside a kernel, in CUDA, HIP, OpenCL C, or C and C++ on the CPU.
 * <lever/device.glsl> has the same for Vulkan.
 *
 *	enum { LOAD, SOLVE };
 *
 *	__global__ void step(float *x, lever_buffer ticks)
 *	{
 *		LEVER_KERNEL(ticks);
 *		LEVER_REGION_BEGIN(LOAD);
 *		...
 *		LEVER_REGION_END(LOAD);
 *	}
 *
 * The host names the regions, and hands the buffer to the trace: see <lever/device/host.h>.
 *
 * Define before including:
 *	LEVER_DISABLE         all of it compiles to nothing, and the clocks read 0
 *	LEVER_PER_INVOCATION  each lane writes its own records, rather than one for the subgroup
 *	LEVER_STEADY_CLOCK    regions and lever_clock() use the steady counter
 */
#ifndef LEVER_DEVICE_H
#define LEVER_DEVICE_H

#include "device/clock.h"
#include "device/layout.h"

/** The kernel's argument. With NULL, nothing is recorded. */
typedef LEVER_GLOBAL_ lever_u32 *lever_buffer;

/** LEVER_KERNEL() declares `lever_kernel`. A function with regions takes it, by that name. */
struct lever_kernel;

#ifndef LEVER_OPENCL_
#include "device/host.h"
#endif

#ifndef LEVER_DISABLE

#include "device/place.h"

/** First in the kernel, where all invocations pass. */
#define LEVER_KERNEL(buffer) LEVER_KERNEL_(buffer, lever_place_here_())

/** The same on the CPU, where the caller says what a workgroup is. `size` is at most 65,536. */
#define LEVER_KERNEL_AT(buffer, workgroup, workgroups, invocation, size) \
	LEVER_KERNEL_(buffer, lever_place_at_(workgroup, workgroups, invocation, size))

/**
 * Write a record for each pass. `id` is a name or a digit string, for a number below 255. The two
 * stand in one scope, and a pass that jumps out between them is not recorded. Regions may nest.
 */
#define LEVER_REGION_BEGIN(id) \
	struct lever_region_ lever_region_##id = lever_region_begin_(lever_kernel, id)
#define LEVER_REGION_END(id) lever_region_end_(lever_kernel, &lever_region_##id, 0)

/**
 * A region round a loop, whose body has the step. Steps read no clock. They give the ticks of
 * one iteration, and show the lanes that wait for the others.
 */
#define LEVER_LOOP_BEGIN(id) \
	struct lever_region_ lever_loop_##id = lever_region_begin_(lever_kernel, id)
#define LEVER_LOOP_STEP(id) ((void)lever_loop_##id.steps++)
#define LEVER_LOOP_END(id) lever_region_end_(lever_kernel, &lever_loop_##id, LEVER_RECORD_LOOP)

/** A region within a hot loop. Declare it before the loop; its passes add up until it is saved. */
#define LEVER_SUM(id) struct lever_sum_ lever_sum_##id = lever_sum_start_(id)
#define LEVER_SUM_BEGIN(id) lever_sum_begin_(lever_kernel, &lever_sum_##id)
#define LEVER_SUM_END(id) lever_sum_end_(lever_kernel, &lever_sum_##id)
#define LEVER_SUM_SAVE(id) lever_sum_save_(lever_kernel, &lever_sum_##id)

/**
 * Have a scalar variable's value computed by here, even if nothing uses it; and keep what is
 * computed from it from moving above. The value does not change.
 */
#define LEVER_KEEP(variable) LEVER_KEEP_(variable)

/* The rest is not for use. */

#define LEVER_KERNEL_(buffer, place)                                    \
	struct lever_kernel lever_state_ = lever_start_(buffer, place); \
	struct lever_kernel *const lever_kernel __attribute__((unused)) = &lever_state_

#if defined(LEVER_PER_INVOCATION) || !LEVER_LOCK_STEP_
#define LEVER_EACH_LANE_ 1
#else
#define LEVER_EACH_LANE_ 0
#endif

#if defined(LEVER_STEADY_RATIO) && !defined(LEVER_STEADY_CLOCK)
#define LEVER_GUARDED_ 1
#define LEVER_GUARD_() lever_steady_clock()
#define LEVER_TOO_LONG_(guard) \
	((lever_steady_clock() - (guard) + 1) * (LEVER_STEADY_RATIO) >> LEVER_CLOCK_BITS != 0)
#else
#define LEVER_GUARDED_ 0
#define LEVER_GUARD_() 0u
#define LEVER_TOO_LONG_(guard) 0
#endif

struct lever_kernel {
	lever_buffer buffer;
	lever_u32 home, pool; /* Their sizes. */
	lever_u32 next, writers; /* This writer's next place at home, and the stride. */
	lever_u32 workgroup, place, lane, lanes; /* The second as records have it. */
	lever_u32 open; /* The innermost region + 1. */
	lever_u32 unlikely;
};

struct lever_region_ {
	lever_tick start, guard;
	lever_u32 id, outer, steps;
};

struct lever_sum_ {
	struct lever_region_ pass;
	lever_tick ticks;
	float weighed; /* The ticks over the lanes at work if each lane records; else times them. */
	lever_u32 passes, least, most, flags;
};

LEVER_DEVICE_ lever_u32 lever_narrow_(lever_tick ticks)
{
	return ticks >> 32 ? ~0u : LEVER_U32_(ticks);
}

/* It leaves out the longest read, which an interrupt may have made so. */
LEVER_DEVICE_ void lever_describe_(lever_buffer buffer, struct lever_place_ place)
{
	lever_tick last = lever_clock(), total = 0, longest = 0;
	for (lever_u32 i = 0; i <= LEVER_CALIBRATION_READS; i++) {
		lever_tick now = lever_clock(), ticks = lever_ticks_between(last, now);
		total += ticks;
		longest = ticks > longest ? ticks : longest;
		last = now;
	}
	lever_u32 options = LEVER_EACH_LANE_ * LEVER_OPTION_PER_INVOCATION +
			    LEVER_GUARDED_ * LEVER_OPTION_GUARDED;
#ifdef LEVER_STEADY_CLOCK
	options |= LEVER_OPTION_STEADY;
#endif
#ifdef LEVER_NO_CLOCK_
	options |= LEVER_OPTION_NO_CLOCK;
#endif
	buffer[LEVER_AT_BACK_END] = LEVER_BACK_END_;
	buffer[LEVER_AT_CLOCK_BITS] = LEVER_CLOCK_BITS;
	buffer[LEVER_AT_SUBGROUP_SIZE] = LEVER_SUBGROUP_SIZE_;
	buffer[LEVER_AT_WORKGROUP_SIZE] = place.size;
	buffer[LEVER_AT_GRID] = place.grid[0];
	buffer[LEVER_AT_GRID + 1] = place.grid[1];
	buffer[LEVER_AT_GRID + 2] = place.grid[2];
	buffer[LEVER_AT_READ_TICKS] = lever_narrow_(total - longest);
	buffer[LEVER_AT_READING] = LEVER_U32_(last);
	buffer[LEVER_AT_READING + 1] = LEVER_U32_(last >> 32);
	buffer[LEVER_AT_OPTIONS] = options;
	buffer[LEVER_AT_LAUNCHES]++;
}

LEVER_DEVICE_ struct lever_kernel lever_start_(lever_buffer buffer, struct lever_place_ place)
{
	lever_u32 width = LEVER_EACH_LANE_ ? 1 : LEVER_SUBGROUP_SIZE_;
	lever_u32 each = (place.size + width - 1) / width;
	lever_tick writers =
		LEVER_AS_(lever_tick, place.grid[0]) * place.grid[1] * place.grid[2] * each;

	struct lever_kernel state;
	state.buffer = buffer;
	state.pool = buffer ? buffer[LEVER_AT_POOL] : 0;
	state.unlikely = buffer ? buffer[LEVER_AT_UNLIKELY] : 0;
	/* A subgroup's other lanes cannot know how many records its first has written. */
	state.home = buffer && place.invocation % width == 0 && writers >> 31 == 0 ?
			     buffer[LEVER_AT_HOME] :
			     0;
	state.next = place.workgroup * each + place.invocation / width;
	state.writers = LEVER_U32_(writers);
	state.workgroup = place.workgroup;
	state.place = (place.invocation & 0xffff) | lever_unit_() << 16;
	state.lane = place.invocation % LEVER_SUBGROUP_SIZE_;
	state.lanes = lever_count_lanes_(lever_active_());
	state.open = 0;
	if (__builtin_expect(state.pool && !place.workgroup && !place.invocation, 0))
		lever_describe_(buffer, place);
#ifdef LEVER_NO_CLOCK_
	state.home = state.pool = 0;
#endif
	return state;
}

LEVER_DEVICE_ void lever_write_(struct lever_kernel *state, const struct lever_region_ *region,
				lever_tick ticks, lever_u32 lanes, lever_u32 flags, lever_u32 a,
				lever_u32 b, lever_u32 c)
{
	lever_buffer buffer = state->buffer;
	lever_u32 index = state->next;
	if (__builtin_expect(index < state->home, 1)) {
		state->next += state->writers;
	} else {
		if (!state->pool)
			return;
		index = lever_increment_(&buffer[LEVER_AT_CLAIMED]);
		if (index == ~0u)
			buffer[LEVER_AT_WRAPPED] = 1;
		if (index >= state->pool)
			return;
		index += buffer[LEVER_AT_HOME];
	}
	lever_buffer record = buffer + LEVER_HEADER_WORDS + index * LEVER_RECORD_WORDS;
	record[0] = region->id | region->outer << 8 | lanes << 16;
	record[1] = state->workgroup;
	record[2] = state->place;
	record[3] = LEVER_U32_(ticks);
	record[4] = (LEVER_U32_(ticks >> 32) & 0xffff) | state->lanes << 16 | flags << 24;
	record[5] = a;
	record[6] = b;
	record[7] = c;
}

/* A number that is too great becomes the last, which has no name, and so gets a warning. */
LEVER_DEVICE_ lever_u32 lever_number_(lever_u32 id)
{
	return id < LEVER_REGIONS_MAX ? id + 1 : LEVER_REGIONS_MAX;
}

LEVER_DEVICE_ struct lever_region_ lever_region_begin_(struct lever_kernel *state, lever_u32 id)
{
	struct lever_region_ region;
	region.id = lever_number_(id);
	region.outer = state->open;
	region.steps = 0;
	state->open = region.id;
	region.guard = LEVER_GUARD_();
	region.start = lever_clock();
	return region;
}

LEVER_DEVICE_ void lever_region_end_(struct lever_kernel *state, const struct lever_region_ *region,
				     lever_u32 flags)
{
	lever_tick ticks = lever_ticks_between(region->start, lever_clock());
	if (LEVER_TOO_LONG_(region->guard))
		flags |= LEVER_RECORD_TOO_LONG;
	state->open = region->outer;

	lever_tick active = lever_active_(), all_steps = 0;
	lever_u32 lanes = lever_count_lanes_(active) * LEVER_LANE_UNIT, most = 0;
	if (flags & LEVER_RECORD_LOOP) {
		lever_tick left = active;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
		most = __reduce_max_sync(LEVER_U32_(active), region->steps);
		if (most < 1u << 27) {
			all_steps = __reduce_add_sync(LEVER_U32_(active), region->steps);
			left = 0;
		}
#endif
		for (; left; left &= left - 1) {
			lever_u32 steps =
				lever_of_lane_(region->steps, lever_first_lane_(left), active);
			all_steps += steps;
			most = steps > most ? steps : most;
		}
	}
	if (LEVER_EACH_LANE_) {
		lever_write_(state, region, ticks, lanes, flags, region->steps, most, 0);
	} else if (state->lane == lever_first_lane_(active)) {
		if (most)
			lanes = LEVER_U32_(LEVER_AS_(float, all_steps) / LEVER_AS_(float, most) *
						   LEVER_LANE_UNIT +
					   0.5f);
		lever_write_(state, region, ticks, lanes, flags, most, LEVER_U32_(active),
			     LEVER_U32_(active >> 32));
	}
}

LEVER_DEVICE_ struct lever_sum_ lever_sum_start_(lever_u32 id)
{
	struct lever_sum_ sum = { { 0, 0, lever_number_(id), 0, 0 }, 0, 0, 0, ~0u, 0, 0 };
	return sum;
}

LEVER_DEVICE_ void lever_sum_begin_(struct lever_kernel *state, struct lever_sum_ *sum)
{
	sum->pass = lever_region_begin_(state, sum->pass.id - 1);
}

LEVER_DEVICE_ void lever_sum_end_(struct lever_kernel *state, struct lever_sum_ *sum)
{
	lever_tick ticks = lever_ticks_between(sum->pass.start, lever_clock());
	if (LEVER_TOO_LONG_(sum->pass.guard))
		sum->flags = LEVER_RECORD_TOO_LONG;
	state->open = sum->pass.outer;

	lever_tick active = lever_active_();
	if (!LEVER_EACH_LANE_ && state->lane != lever_first_lane_(active))
		return;
	lever_u32 narrow = lever_narrow_(ticks);
	sum->ticks += ticks;
	sum->passes++;
	sum->least = narrow < sum->least ? narrow : sum->least;
	sum->most = narrow > sum->most ? narrow : sum->most;
	if (LEVER_LOCK_STEP_) {
		float lanes = LEVER_AS_(float, lever_count_lanes_(active));
		sum->weighed += LEVER_AS_(float, ticks) * (LEVER_EACH_LANE_ ? 1 / lanes : lanes);
	}
}

LEVER_DEVICE_ void lever_sum_save_(struct lever_kernel *state, struct lever_sum_ *sum)
{
	if (!sum->passes)
		return;
	float ticks = LEVER_AS_(float, sum->ticks), lanes = LEVER_AS_(float, state->lanes);
	if (sum->weighed > 0)
		lanes = LEVER_EACH_LANE_ ? ticks / sum->weighed : sum->weighed / ticks;
	lever_write_(state, &sum->pass, sum->ticks, LEVER_U32_(lanes * LEVER_LANE_UNIT + 0.5f),
		     sum->flags | LEVER_RECORD_SUM, sum->passes, sum->least, sum->most);
	*sum = lever_sum_start_(sum->pass.id - 1);
}

#if defined(LEVER_OPENCL_CPU_)

#define LEVER_KEEP_(variable)                                                 \
	do {                                                                  \
		volatile __typeof__((variable) + 0) lever_kept_ = (variable); \
		(variable) = lever_kept_;                                     \
	} while (0)

#elif defined(LEVER_NVIDIA_) || defined(LEVER_AMD_) || defined(LEVER_OPENCL_)

/*
 * An empty asm is gone by the time that a GPU's own assembler runs. So the value also decides on a
 * store, which makes the next read wait for a load that is still on its way.
 */
LEVER_DEVICE_ lever_tick lever_keep_(const struct lever_kernel *state, lever_tick bits)
{
	if (LEVER_U32_(bits ^ bits >> 32) == state->unlikely && state->pool)
		state->buffer[LEVER_AT_SINK] = 1;
#if defined(LEVER_NVIDIA_)
	__asm__ __volatile__("" : "+l"(bits));
#elif defined(LEVER_AMD_)
	__asm__ __volatile__("" : "+v"(bits));
#endif
	return bits;
}

#define LEVER_KEEP_(variable)                                                   \
	do {                                                                    \
		union {                                                         \
			lever_tick bits;                                        \
			__typeof__((variable) + 0) value;                       \
		} lever_kept_ = { 0 };                                          \
		lever_kept_.value = (variable);                                 \
		lever_kept_.bits = lever_keep_(lever_kernel, lever_kept_.bits); \
		(variable) = lever_kept_.value;                                 \
	} while (0)

#else
#define LEVER_KEEP_(variable) __asm__ __volatile__("" : "+r"(variable))
#endif

#else /* LEVER_DISABLE */

#define LEVER_KERNEL(buffer)                                                                \
	struct lever_kernel *const lever_kernel __attribute__((unused)) = LEVER_NO_KERNEL_; \
	(void)sizeof(buffer) /* NOLINT(bugprone-sizeof-expression) */
#define LEVER_KERNEL_AT(buffer, workgroup, workgroups, invocation, size) \
	LEVER_KERNEL(buffer);                                            \
	(void)sizeof((workgroup) + (workgroups) + (invocation) + (size))
#define LEVER_UNTIMED_(id) ((void)lever_kernel, (void)(id))
#define LEVER_REGION_BEGIN(id) LEVER_UNTIMED_(id)
#define LEVER_REGION_END(id) LEVER_UNTIMED_(id)
#define LEVER_LOOP_BEGIN(id) LEVER_UNTIMED_(id)
#define LEVER_LOOP_STEP(id) LEVER_UNTIMED_(id)
#define LEVER_LOOP_END(id) LEVER_UNTIMED_(id)
#define LEVER_SUM(id) LEVER_UNTIMED_(id)
#define LEVER_SUM_BEGIN(id) LEVER_UNTIMED_(id)
#define LEVER_SUM_END(id) LEVER_UNTIMED_(id)
#define LEVER_SUM_SAVE(id) LEVER_UNTIMED_(id)
#define LEVER_KEEP(variable) ((void)(variable))
#ifdef __cplusplus
#define LEVER_NO_KERNEL_ nullptr
#else
#define LEVER_NO_KERNEL_ 0
#endif

#endif
#endif
