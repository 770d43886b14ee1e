/*
 * late all: for three ranks. Rank 1 is late to one call after another, each time in a zone with
 * a name of its own. With "hang" for "all", it dies while the others wait for it.
 */
#include <lever/lever.h>
#include <mpi.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of the ways to start a request.

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define LATE_US 50000

static int rank, out[8], in[8], done;
static MPI_Request request;

static void nap(const char *zone, int us)
{
	LEVER_ZONE_DYNAMIC(zone);
	usleep(us);
}

static void be_late(const char *zone)
{
	MPI_Barrier(WORLD);
	if (rank == 1)
		nap(zone, LATE_US);
}

/** Rank 2 is later still, but rank 0 does not need it. */
static void be_late_and_later(const char *zone)
{
	be_late(zone);
	if (rank == 2)
		nap("later", 3 * LATE_US);
}

static void send_late(const char *zone)
{
	be_late(zone);
	if (rank == 1)
		MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
	done = rank != 0;
}

/** Work in slices, with a test after each. That is no waiting. */
static void overlap(void)
{
	struct timespec start, now;
	for (; !done; MPI_Test(&request, &done, IGNORE)) {
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
		do
			clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
		while ((now.tv_sec - start.tv_sec) * 1000000000 + now.tv_nsec - start.tv_nsec <
		       2000000);
	}
}

static void polls(void)
{
	send_late("test");
	if (!done)
		MPI_Irecv(in, 1, MPI_INT, 1, 0, WORLD, &request);
	while (!done)
		MPI_Test(&request, &done, IGNORE);

	send_late("iprobe");
	for (; !done; MPI_Iprobe(1, 0, WORLD, &done, IGNORE))
		usleep(500);
	if (rank == 0)
		MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE);

	send_late("overlapped");
	if (!done)
		MPI_Irecv(in, 1, MPI_INT, 1, 0, WORLD, &request);
	overlap();
	// Or it would wait for rank 1 at the next barrier.
	if (rank == 2)
		nap("later", 3 * LATE_US);
}

/** The send ends while rank 1 is in another call, long before its wait. */
static void posting(void)
{
	be_late("posting");
	if (rank == 0) {
		MPI_Ssend(out, 1, MPI_INT, 1, 0, WORLD);
		MPI_Send(out, 1, MPI_INT, 1, 1, WORLD);
	} else if (rank == 1) {
		MPI_Irecv(in, 1, MPI_INT, 0, 0, WORLD, &request);
		MPI_Recv(in + 1, 1, MPI_INT, 0, 1, WORLD, IGNORE);
		MPI_Wait(&request, IGNORE);
	}
}

static void some_to_some(void)
{
	MPI_Comm pair, order;
	int other = 1 - rank, count = rank < 2, one = 1;
	MPI_Aint zero = 0;
	MPI_Datatype type = MPI_INT;
	MPI_Dist_graph_create_adjacent(WORLD, count, &other, &one, count, &other, &one,
				       MPI_INFO_NULL, 0, &pair);
	be_late_and_later("neighbours");
	MPI_Neighbor_alltoallw(out, &one, &zero, &type, in, &one, &zero, &type, pair);

	MPI_Comm_split(WORLD, 0, rank == 1 ? -1 : rank, &order);
	be_late_and_later("scan");
	MPI_Iscan(out, in, 1, MPI_INT, MPI_SUM, order, &request);
	MPI_Wait(&request, IGNORE);
}

/** Rank 0 wants the lock that rank 1 holds. Rank 2 holds another target's, for longer still. */
static void locks(MPI_Win window)
{
	int target = rank == 2 ? 2 : 1;
	if (rank) {
		MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
		MPI_Get(in, 1, MPI_INT, target, 0, 1, MPI_INT, window);
		MPI_Win_flush(target, window);
	}
	be_late_and_later("holding");
	if (!rank) {
		MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window);
		MPI_Get(in, 1, MPI_INT, target, 0, 1, MPI_INT, window);
	}
	MPI_Win_unlock(target, window);
}

static void windows_and_files(void)
{
	MPI_Win window;
	MPI_File file;
	MPI_Group all, other;
	int *base, peer = !rank;
	be_late("window");
	MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
	MPI_Win_fence(0, window);
	be_late("fence");
	MPI_Put(out, 1, MPI_INT, (rank + 1) % 3, 0, 1, MPI_INT, window);
	MPI_Win_fence(MPI_MODE_NOSUCCEED, window);

	MPI_Comm_group(WORLD, &all);
	MPI_Group_incl(all, 1, &peer, &other);
	be_late("epoch");
	if (rank == 0) {
		MPI_Win_post(other, 0, window);
		MPI_Win_wait(window);
	} else if (rank == 1) {
		MPI_Win_start(other, 0, window);
		MPI_Put(out, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
		MPI_Win_complete(window);
	}
	MPI_Barrier(WORLD);
	locks(window);
	MPI_Win_free(&window);

	MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
	be_late("file");
	MPI_File_write_ordered(file, out, 2, MPI_INT, IGNORE);
	MPI_File_close(&file);
}

#if MPI_VERSION >= 4
static void version_4(void)
{
	be_late("large");
	MPI_Allreduce_c(out, in, 2, MPI_INT, MPI_SUM, WORLD);

	be_late("isendrecv");
	MPI_Isendrecv(out, 1, MPI_INT, (rank + 1) % 3, 0, in, 1, MPI_INT, (rank + 2) % 3, 0, WORLD,
		      &request);
	MPI_Wait(&request, IGNORE);

	MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
	for (int round = 0; round < 2; round++) {
		be_late(round ? "persistent_again" : "persistent");
		MPI_Start(&request);
		MPI_Wait(&request, IGNORE);
	}
	MPI_Request_free(&request);

	if (rank == 1)
		MPI_Psend_init(out, 2, 4, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
	else if (rank == 0)
		MPI_Precv_init(in, 2, 4, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
	if (rank < 2)
		MPI_Start(&request);
	if (rank == 1)
		MPI_Pready(0, request);
	be_late("partitioned");
	if (rank == 1)
		MPI_Pready(1, request);
	MPI_Wait(&request, IGNORE);
	if (rank < 2)
		MPI_Request_free(&request);
}
#endif

int main(int argc, char **argv)
{
	MPI_Init(&argc, &argv);
	MPI_Comm_rank(WORLD, &rank);
	if (strcmp(argv[1], "hang") == 0) {
		MPI_Barrier(WORLD);
		if (rank == 1) {
			LEVER_ZONE("lost");
			usleep(4 * LATE_US);
			LEVER_ZONE("end");
			raise(SIGKILL);
		}
		MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE);
	}
	polls();
	posting();
	some_to_some();
	windows_and_files();
#if MPI_VERSION >= 4
	version_4();
#endif
	return MPI_Finalize();
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
