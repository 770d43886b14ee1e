/* usage: openacc routine|update|compute COUNT. Prints nanoseconds a call. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>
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

int main(int argc, char **argv)
{
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
	if (count < 1)
		return 2;
	acc_copyin(data, sizeof(data));
	double start = now_ns();
	for (long i = 0; i < count; i++)
		call(argv[1][0]);
	printf("%.1f\n", (now_ns() - start) / (double)count);
	return 0;
}
