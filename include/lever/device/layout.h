/* SPDX-License-Identifier: MIT */
/*
 * The buffer that a kernel writes its regions to, in 32-bit words: a header, then records. C and
 * GLSL both read this file. The layout is ABI.
 *
 * The first `home` records need no atomic operation: writer w of W puts its k-th at k * W + w.
 * What does not fit there is appended to the rest, the pool.
 */
#ifndef LEVER_DEVICE_LAYOUT_H
#define LEVER_DEVICE_LAYOUT_H

#define LEVER_BUFFER_MAGIC 0x316b744cu
#define LEVER_HEADER_WORDS 32u
#define LEVER_RECORD_WORDS 8u

/** Regions are numbered from 0, below this. */
#define LEVER_REGIONS_MAX 255u

/* The host writes these, and the magic. With a pool of 0, the kernel writes nothing. */
#define LEVER_AT_HOME 0u
#define LEVER_AT_POOL 1u
#define LEVER_AT_UNLIKELY 2u /* A value that the compiler cannot know, for LEVER_KEEP(). */

/* The launch's first invocation writes these. */
#define LEVER_AT_LAUNCHES 3u /* It adds 1. */
#define LEVER_AT_BACK_END 4u
#define LEVER_AT_CLOCK_BITS 5u /* 0 if only the readings tell. */
#define LEVER_AT_SUBGROUP_SIZE 6u
#define LEVER_AT_WORKGROUP_SIZE 7u
#define LEVER_AT_GRID 8u /* Three words: the number of workgroups each way. */
#define LEVER_AT_READ_TICKS 11u /* What LEVER_CALIBRATION_READS reads took. */
#define LEVER_AT_READING 12u /* Two words: a reading of the counter. */
#define LEVER_AT_OPTIONS 14u

#define LEVER_AT_MAGIC 15u

/* These change during the launch, and so have a cache line of their own. */
#define LEVER_AT_CLAIMED 16u /* How many records asked for a place in the pool. */
#define LEVER_AT_SINK 17u
#define LEVER_AT_WRAPPED 24u /* The record that took that count past 32 bits goes here. */

#define LEVER_CALIBRATION_READS 32u

#define LEVER_BACK_END_CPU 1u
#define LEVER_BACK_END_OPENCL 2u
#define LEVER_BACK_END_CUDA 3u
#define LEVER_BACK_END_HIP 4u
#define LEVER_BACK_END_VULKAN 5u

#define LEVER_OPTION_PER_INVOCATION 1u
#define LEVER_OPTION_STEADY 2u /* The ticks are the steady counter's. */
#define LEVER_OPTION_GUARDED 4u /* A region too long for the counter has LEVER_RECORD_TOO_LONG. */
#define LEVER_OPTION_NO_CLOCK 8u

/*
 * A record:
 *	0  region + 1 (8 bits; never 0), the enclosing region + 1 (8), lanes at work * 256 (16)
 *	1  workgroup
 *	2  invocation within it (16), compute unit + 1 (16)
 *	3  ticks, low
 *	4  ticks, high (16), lanes that the subgroup started with (8), flags (8)
 *
 *	   of a sum         else, of an invocation        else, of a subgroup
 *	5  passes           steps                         the most steps of any lane
 *	6  the least ticks  the most steps of any lane    the mask of its lanes, low
 *	7  the most ticks   0                             and high
 */
#define LEVER_LANE_UNIT 256u
#define LEVER_RECORD_SUM 1u
#define LEVER_RECORD_LOOP 2u
#define LEVER_RECORD_TOO_LONG 4u

#endif
