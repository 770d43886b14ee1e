#include "work.h"

#include "../harness.h"

#include <stdlib.h>
#include <time.h>

#define BATCH_STEPS (20 * US) // Smaller amounts of work are saved up, and done together.
#define LAST_STEPS 300 // About what it takes to read the clock.

static long first_left = 100, second_left = 100;
static long step_ps;

static long number_in(const char *variable)
{
	const char *value = getenv(variable);
	return value ? strtol(value, NULL, 10) : 0;
}

__attribute__((constructor)) static void read_knobs(void)
{
	first_left -= number_in("FIRST");
	second_left -= number_in("SECOND");
	step_ps = number_in("STEP_PS");
}

static long cpu_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline __attribute__((always_inline)) void work(long *saved, long steps)
{
	if ((steps += *saved) < BATCH_STEPS) {
		*saved = steps;
		return;
	}
	*saved = 0;
	if (!step_ps) {
		SPIN(steps);
		return;
	}
	// Two thirds of what is left at a time, so that a slow core does not overshoot.
	for (long end = cpu_ns() + steps * step_ps / 1000; steps > LAST_STEPS;
	     steps = (end - cpu_ns()) * 1000 / step_ps)
		SPIN(steps * 2 / 3);
}

__attribute__((noinline)) void first_target(long steps)
{
	static __thread long saved;
	work(&saved, steps * first_left / 100);
}

__attribute__((noinline)) void second_target(long steps)
{
	static __thread long saved;
	work(&saved, steps * second_left / 100);
}

__attribute__((noinline)) void other_work(long steps)
{
	static __thread long saved;
	work(&saved, steps);
}

long time_step_ps(void)
{
	const long steps = 100000 * US;
	long start = cpu_ns();
	SPIN(steps);
	return (cpu_ns() - start) * 1000 / steps;
}
