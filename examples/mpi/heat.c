/*
 * Heat flows along a rod, of which each rank has an equal length. Only one stretch is hot enough to
 * react, which is costly, so the ranks that have it keep the others waiting.
 */
#include <lever/lever.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>

#define CELLS 100000
#define STEPS 100
#define IGNITION 0.5

static double heat[CELLS + 2]; // With a copy of each neighbour's nearest.

static void exchange(int left, int right)
{
	MPI_Sendrecv(&heat[1], 1, MPI_DOUBLE, left, 0, &heat[CELLS + 1], 1, MPI_DOUBLE, right, 0,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	MPI_Sendrecv(&heat[CELLS], 1, MPI_DOUBLE, right, 1, &heat[0], 1, MPI_DOUBLE, left, 1,
		     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void react(void)
{
	LEVER_FUNCTION();
	for (int i = 1; i <= CELLS; i++) {
		for (int stage = 0; stage < 4 && heat[i] > IGNITION; stage++)
			heat[i] += 1e-4 * exp(-1 / heat[i]);
	}
}

static double diffuse(void)
{
	LEVER_FUNCTION();
	double before = heat[0], total = 0;
	for (int i = 1; i <= CELLS; i++) {
		double here = heat[i];
		total += heat[i] += (before - 2 * here + heat[i + 1]) / 4;
		before = here;
	}
	return total;
}

int main(int argc, char **argv)
{
	int rank, size;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);
	for (int i = 1; i <= CELLS; i++)
		heat[i] = fabs((rank + (double)i / CELLS) / size - 0.62) < 0.1;

	double total = 0;
	for (int step = 1; step <= STEPS; step++) {
		exchange(rank ? rank - 1 : MPI_PROC_NULL,
			 rank + 1 < size ? rank + 1 : MPI_PROC_NULL);
		react();
		total = diffuse();
		if (step % 10 == 0)
			MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	if (rank == 0)
		printf("mean heat %.4f\n", total / size / CELLS);
	return MPI_Finalize();
}
