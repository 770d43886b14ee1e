/* The perf event that samples a thread. The tool tries it first, to see whether it is allowed. */
#ifndef LEVER_UTIL_NOMALLOC_PERF_H
#define LEVER_UTIL_NOMALLOC_PERF_H

#include <linux/perf_event.h>
#include <stdint.h>

static inline struct perf_event_attr perf_task_clock(uint32_t period_ns)
{
	return (struct perf_event_attr){
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER0,
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = period_ns,
		.exclude_kernel = 1,
		.exclude_hv = 1,
	};
}

#endif
