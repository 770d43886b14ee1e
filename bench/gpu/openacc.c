/* usage: openacc routine|update|compute COUNT, which prints nanoseconds a call; or openacc steps
 * WORK. */
#include <openacc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define N (1 << 20)

static float data[N];

static double now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void call(char how)
{
	if (how == 'r') {
		acc_is_present(data, 64);
	} else if (how == 'u') {
#pragma acc update device(data [0:16])
	} else {
#pragma acc serial present(data)
		data[0]++;
	}
	__asm__ volatile("");
}

/** Uploads, a kernel whose length is `work`, and downloads. */
static void steps(long work)
{
	for (int step = 0; step < 100; step++) {
		data[0]++;
#pragma acc update device(data)
#pragma acc serial present(data)
		for (long i = 0; i < work; i++)
			data[1] = data[1] * 0.5f + data[2 + i % 64];
#pragma acc update self(data)
	}
}

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (count < 1)
		return 2;
	bool whole = strcmp(argv[1], "steps") == 0;
	acc_copyin(data, sizeof(data));
	double start = now_ns();
	if (whole)
		steps(count);
	for (long i = 0; i < count && !whole; i++)
		call(argv[1][0]);
	printf("%.1f\n", (now_ns() - start) / (double)(whole ? 1 : count));
	return 0;
}
