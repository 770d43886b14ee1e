/* For three ranks, of which rank 1 is late to calls whose waits are easy to miss. */
#include <lever/lever.h>
#include <mpi.h>
#include <setjmp.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of the ways to start a request.

#define WORLD MPI_COMM_WORLD
#define LARGE (1 << 20)

static char out[LARGE], in[LARGE];
static jmp_buf safety;

static void be_late(int rank, const char *zone)
{
	MPI_Barrier(WORLD);
	LEVER_ZONE_DYNAMIC(zone);
	usleep(rank == 1 ? 60000 : 0);
}

static void jump(MPI_Comm *comm, int *error, ...)
{
	(void)comm, (void)error;
	longjmp(safety, 1);
}

/** Its calls come from further down the stack than the one that was jumped out of. */
__attribute__((noinline)) static void after_errors(int rank, MPI_Comm comm)
{
	volatile char deep[4096];
	for (size_t i = 0; i < sizeof(deep); i++)
		deep[i] = 0;
	be_late(rank, "after_errors");
	if (rank == 1)
		MPI_Send(out, 1, MPI_CHAR, 0, 0, comm);
	else if (rank == 0)
		MPI_Recv(in, 1, MPI_CHAR, 1, 0, comm, MPI_STATUS_IGNORE);
}

static void make_errors(int rank)
{
	MPI_Comm comm;
	MPI_Errhandler handler;
	MPI_Comm_dup(WORLD, &comm);
	MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
	if (rank == 1)
		MPI_Send(out, 8, MPI_CHAR, 0, 0, comm);
	else if (rank == 0)
		MPI_Recv(in, 1, MPI_CHAR, 1, 0, comm, MPI_STATUS_IGNORE);
	MPI_Comm_create_errhandler(jump, &handler);
	MPI_Comm_set_errhandler(comm, handler);
	if (rank == 0 && !setjmp(safety))
		MPI_Send(out, 1, MPI_CHAR, 77, 0, comm);
	after_errors(rank, comm);
}

static int send_last(MPI_Comm comm, int key, void *value, void *state)
{
	(void)comm, (void)key, (void)value, (void)state;
	MPI_Send(out, 1, MPI_CHAR, 2, 9, WORLD);
	return MPI_SUCCESS;
}

void turn_corners(int rank)
{
	MPI_Request requests[2] = { MPI_REQUEST_NULL, MPI_REQUEST_NULL };
	MPI_Comm pair;
	int key;
	make_errors(rank);

	be_late(rank, "isend");
	if (rank == 0)
		MPI_Isend(out, LARGE, MPI_CHAR, 1, 0, WORLD, &requests[0]);
	else if (rank == 1)
		MPI_Recv(in, LARGE, MPI_CHAR, 0, 0, WORLD, MPI_STATUS_IGNORE);
	MPI_Wait(&requests[0], MPI_STATUS_IGNORE);

	be_late(rank, "shift");
	MPI_Sendrecv(out, LARGE, MPI_CHAR, rank == 0 ? 1 : MPI_PROC_NULL, 0, in, LARGE, MPI_CHAR,
		     rank == 1 ? 0 : MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);

	MPI_Comm_split(WORLD, rank == 1, 0, &pair);
	be_late(rank, "two_collectives");
	MPI_Ibarrier(WORLD, &requests[0]);
	MPI_Ibarrier(pair, &requests[1]);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

	MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_last, &key, NULL);
	if (rank == 0)
		MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
	else if (rank == 2)
		MPI_Recv(in, 1, MPI_CHAR, 0, 9, WORLD, MPI_STATUS_IGNORE);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
