/* Prints the nanoseconds that a message to this rank itself takes: three calls, and no waiting. */
#include <mpi.h>
#include <stdio.h>

#define MESSAGES 500000

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	double start = MPI_Wtime();
	for (int i = 0, in; i < MESSAGES; i++) {
		MPI_Request request;
		MPI_Irecv(&in, 1, MPI_INT, 0, 0, MPI_COMM_SELF, &request);
		MPI_Send(&i, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
		MPI_Wait(&request, MPI_STATUS_IGNORE);
	}
	printf("%.1f\n", (MPI_Wtime() - start) * 1e9 / MESSAGES);
	return MPI_Finalize();
}
