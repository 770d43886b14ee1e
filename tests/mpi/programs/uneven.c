/* uneven STEPS MICROSECONDS: has no zones. Rank 1 is late from refine(), and not from smooth(). */
#include <mpi.h>
#include <stdlib.h>
#include <time.h>

// A macro, so that the time is in the functions below.
#define BURN(us)                                              \
	struct timespec start, now;                           \
	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);       \
	do                                                    \
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now); \
	while ((now.tv_sec - start.tv_sec) * 1000000 + (now.tv_nsec - start.tv_nsec) / 1000 < (us))

static void smooth(long us)
{
	BURN(us);
}

static void refine(long us)
{
	BURN(us + 1);
}

int main(int argc, char **argv)
{
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	long us = strtol(argv[2], NULL, 10);
	for (long i = strtol(argv[1], NULL, 10); i > 0; i--) {
		smooth(3 * us / 2);
		refine(rank == 1 ? us : 0);
		MPI_Barrier(MPI_COMM_WORLD);
	}
	return MPI_Finalize();
}
