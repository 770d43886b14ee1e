/* The recording clock: the processor's counter where that is steady, else CLOCK_MONOTONIC. */
#ifndef LEVER_FORMAT_TICKS_H
#define LEVER_FORMAT_TICKS_H

#include "format/layout.h"
#include "util/nomalloc/sys.h"

/** The compiler keeps this read in order with memory accesses; the processor need not. */
static inline uint64_t counter_read(void)
{
#if defined(__x86_64__)
	uint64_t low, high;
	__asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return high << 32 | low;
#elif defined(__aarch64__)
	uint64_t ticks;
	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
#else
	return (uint64_t)lvr_monotonic_ns();
#endif
}

static inline uint64_t ticks_read(enum clock_kind clock)
{
	return clock == CLOCK_KIND_COUNTER ? counter_read() : (uint64_t)lvr_monotonic_ns();
}

/** The best clock here. `ret_reason` names it, or says why it is not the counter. */
enum clock_kind lvr_ticks_choose(const char **ret_reason);

struct clock_sync lvr_ticks_sync(enum clock_kind clock);

/** Two readings far enough apart to give a first rate. Later ones in the trace refine it. */
void lvr_ticks_calibrate(enum clock_kind clock, struct clock_sync ret[2]);

#endif
