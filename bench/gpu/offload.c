/*
 * usage: offload blocking|nowait FIRST SECOND. Steps of an upload, two OpenMP kernels of that many
 * rounds, a download and work on the host. Prints the seconds from its first construct to its last.
 */
#include "halved.h"

#include <omp.h>
#include <string.h>

#define N (1 << 20)

static float data[N];

static void first(long rounds)
{
#pragma omp target
	for (long i = 0; i < rounds; i++)
		data[1] = data[1] * 0.5f + 1;
}

static void second(long rounds)
{
#pragma omp target
	for (long i = 0; i < rounds; i++)
		data[2] = data[2] * 0.5f + 1;
}

static void first_as_task(long rounds)
{
#pragma omp target nowait depend(inout : data)
	for (long i = 0; i < rounds; i++)
		data[1] = data[1] * 0.5f + 1;
}

static void second_as_task(long rounds)
{
#pragma omp target nowait depend(inout : data)
	for (long i = 0; i < rounds; i++)
		data[2] = data[2] * 0.5f + 1;
}

int main(int argc, char **argv)
{
	if (argc != 4 || omp_get_num_devices() < 1)
		return 2;
	int nowait = strcmp(argv[1], "nowait") == 0;
#pragma omp target enter data map(alloc : data)
	double start = now_s();
	for (int step = 0; step < STEPS; step++) {
		data[0]++;
#pragma omp target update to(data)
		(nowait ? first_as_task : first)(strtol(argv[2], NULL, 10));
		(nowait ? second_as_task : second)(strtol(argv[3], NULL, 10));
#pragma omp taskwait
#pragma omp target update from(data)
		work_on_host(HOST_ROUNDS);
	}
	printf("%.6f\n", now_s() - start);
	return 0;
}
