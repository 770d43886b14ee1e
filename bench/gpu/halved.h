/* What the programs share whose kernels gpu.sh halves. Each takes SHAPE FIRST SECOND. */
#ifndef HALVED_H
#define HALVED_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define STEPS 60
#define HOST_ROUNDS 200000

static inline double now_s(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/** Work for the host, bound by latency as the kernels are. */
static inline void work_on_host(long rounds)
{
	volatile float x = 0;
	while (rounds--)
		x = x * 0.5f + 1;
}

#endif
