#include "work.h"

#include "../harness.h"

#include <stdlib.h>

static long first_left = 100, second_left = 100;

__attribute__((constructor)) static void read_knobs(void)
{
	const char *first = getenv("FIRST"), *second = getenv("SECOND");
	first_left -= first ? strtol(first, NULL, 10) : 0;
	second_left -= second ? strtol(second, NULL, 10) : 0;
}

__attribute__((noinline)) void first_target(long steps)
{
	SPIN(steps * first_left / 100);
}

__attribute__((noinline)) void second_target(long steps)
{
	SPIN(steps * second_left / 100);
}

__attribute__((noinline)) void other_work(long steps)
{
	SPIN(steps);
}
