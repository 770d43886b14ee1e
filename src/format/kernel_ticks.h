/*
 * A launch's ticks in a trace: one or more ATTACHMENT_KERNEL_TICKS with one key. Each is a
 * launch_piece, then its text, then records as <lever/device/layout.h> has them.
 */
#ifndef LEVER_FORMAT_KERNEL_TICKS_H
#define LEVER_FORMAT_KERNEL_TICKS_H

#include <lever/device/layout.h>
#include <stdint.h>

#define LAUNCH_CATEGORY "kernel_ticks"
#define RECORD_BYTES (LEVER_RECORD_WORDS * sizeof(uint32_t))
#define LAUNCH_HEADER_BYTES (LEVER_HEADER_WORDS * sizeof(uint32_t))

/** For the Vulkan layer: the most bytes of one dispatch's ticks, or 0 to leave shaders alone. */
#define SHADER_CLOCK_VARIABLE "LEVER_SHADER_CLOCK"
#define SHADER_BUFFER_MIN (4u << 10)
#define SHADER_BUFFER_MAX (1u << 30)

enum launch_flag {
	LAUNCH_AUTOMATIC = 1, // The Vulkan layer chose its regions.
	LAUNCH_SLOW_COUNTER = 2, // It makes at most one tick a nanosecond.
};

struct launch_piece {
	uint32_t flags;
	// A multiple of 8. The kernel, the parameter and the regions' list, each ending in a NUL.
	uint32_t text_size;
	uint64_t first, total; // The number of its first record, and how many all pieces have.
	int64_t elapsed_ns; // The launch took no longer.
	double value;
	uint32_t header[LEVER_HEADER_WORDS];
};

_Static_assert(sizeof(struct launch_piece) == 168, "it is part of the format");

#endif
