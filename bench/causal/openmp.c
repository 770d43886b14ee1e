/* OpenMP workloads, whose threads spin while they wait. */
#include "harness.h"

#include <omp.h>

static void pin_team(void)
{
#pragma omp parallel num_threads(2)
	pin(omp_get_thread_num());
}

static void serial_section(void)
{
	pin_team();
	for (;;) {
		target(1000);
#pragma omp parallel num_threads(2)
		other(1000);
		round_done();
	}
}

static void imbalance(void)
{
	pin_team();
#pragma omp parallel num_threads(2)
	for (;;) {
		if (omp_get_thread_num())
			target(1000);
		else
			other(600);
#pragma omp barrier
#pragma omp master
		round_done();
	}
}

const struct workload openmp_workloads[] = {
	{ "openmp-serial", serial_section },
	{ "openmp-barrier", imbalance },
	{ 0 },
};
