/* Two OpenMP threads, which meet in every way. The second is always late. */
#include <omp.h>
#include <stdio.h>
#include <unistd.h>

#define ROUNDS 3
#define LATE_US 30000

static __attribute__((noinline)) void be_late(void)
{
	if (omp_get_thread_num() == 1)
		usleep(LATE_US);
}

int main(void)
{
	int sum = 0, tasks = 0;
	static omp_lock_t ledger;
	omp_init_lock(&ledger);
	for (int round = 0; round < ROUNDS; round++) {
#pragma omp parallel num_threads(2)
		{
			be_late();
#pragma omp barrier
#pragma omp for schedule(dynamic, 5) nowait
			for (int i = 0; i < 100; i++) {
#pragma omp critical
				sum += i;
			}
			omp_set_lock(&ledger);
			omp_unset_lock(&ledger);
#pragma omp task
			__atomic_fetch_add(&tasks, 1, __ATOMIC_SEQ_CST);
			be_late();
		}
	}
	printf("%d %d\n", sum, tasks);
}
