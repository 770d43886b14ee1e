#include "cluster/link/link.h"

#include <mpi.h>
#include <sched.h>
#include <time.h>

#define EAGER_POLLS 2000
#define NAP_NS 100000

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it does not follow await().

/** MPI's own wait spins, which takes a core from a rank that still has work. */
static void await(MPI_Request *request, MPI_Status *status)
{
	for (int polls = 0, done = 0;; polls += polls < EAGER_POLLS) {
		MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
		if (done)
			break;
		if (polls < EAGER_POLLS)
			sched_yield();
		else
			nanosleep(&(struct timespec){ 0, NAP_NS }, NULL);
	}
	MPI_Wait(request, status);
}

static void start(int *ret_rank, int *ret_size)
{
	int provided;
	MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
	MPI_Comm_rank(MPI_COMM_WORLD, ret_rank);
	MPI_Comm_size(MPI_COMM_WORLD, ret_size);
}

static void finish(void)
{
	MPI_Finalize();
}

static void send_to(int to, const void *data, int size)
{
	MPI_Request request;
	MPI_Isend(data, size, MPI_BYTE, to, 0, MPI_COMM_WORLD, &request);
	await(&request, MPI_STATUS_IGNORE);
}

static int receive_from(int from, void *data, int capacity)
{
	MPI_Request request;
	MPI_Status status;
	int size;
	MPI_Irecv(data, capacity, MPI_BYTE, from, 0, MPI_COMM_WORLD, &request);
	await(&request, &status);
	MPI_Get_count(&status, MPI_BYTE, &size);
	return size;
}

static void swap_sizes(const int *sizes, int *ret_sizes)
{
	MPI_Request request;
	MPI_Ialltoall(sizes, 1, MPI_INT, ret_sizes, 1, MPI_INT, MPI_COMM_WORLD, &request);
	await(&request, MPI_STATUS_IGNORE);
}

static void swap(const void *out, const int *out_sizes, const int *out_places, void *in,
		 const int *in_sizes, const int *in_places)
{
	// swap_sizes() has just brought the ranks together.
	MPI_Alltoallv(out, out_sizes, out_places, MPI_UINT64_T, in, in_sizes, in_places,
		      MPI_UINT64_T, MPI_COMM_WORLD);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

const struct cluster_link lever_cluster_link = {
	LEVER_VERSION, start, finish, send_to, receive_from, swap_sizes, swap,
};
