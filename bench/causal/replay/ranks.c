/*
 * A job of two ranks, which swap a border and then reduce. mpirun's own time is in no trace, so the
 * first rank leaves its own seconds in the file "seconds".
 */
#include "work.h"

#include <mpi.h>
#include <stdio.h>
#include <time.h>

#define BORDER 8192

static double seconds(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	static double out[BORDER], in[BORDER];
	double start = seconds();
	int rank;
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	for (int i = 0; i < 120; i++) {
		MPI_Request requests[2];
		MPI_Irecv(in, BORDER, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[0]);
		rank ? second_target(uneven(1800 * US, i * i)) : first_target(uneven(3000 * US, i));
		MPI_Isend(out, BORDER, MPI_DOUBLE, !rank, 0, MPI_COMM_WORLD, &requests[1]);
		MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
		rank ? second_target(600 * US) : other_work(300 * US);
		MPI_Allreduce(MPI_IN_PLACE, out, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
	}
	MPI_Finalize();
	FILE *file = rank ? NULL : fopen("seconds", "w");
	return file && (fprintf(file, "%f\n", seconds() - start) < 0 || fclose(file));
}
