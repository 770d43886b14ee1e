/*
 * For three ranks. No two messages have one size, so an edge is right only if both its ends have
 * the same bytes.
 */
#include <mpi.h>
#include <stdio.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows few of the ways to end a request.

#define WORLD MPI_COMM_WORLD
#define ROOM 256
#define CHECK(fact) ((fact) ? 0 : (fprintf(stderr, "line %d\n", __LINE__), MPI_Abort(WORLD, 1)))

static char out[4 * ROOM], in[4][ROOM];

static void send(int bytes, int to, int tag, MPI_Comm comm)
{
	MPI_Send(out, bytes, MPI_CHAR, to, tag, comm);
}

static void receive(int from, int tag, MPI_Comm comm)
{
	MPI_Recv(in[3], ROOM, MPI_CHAR, from, tag, comm, MPI_STATUS_IGNORE);
}

static MPI_Request post(int slot, int from, int tag)
{
	MPI_Request request;
	MPI_Irecv(in[slot], ROOM, MPI_CHAR, from, tag, WORLD, &request);
	return request;
}

static void finish(MPI_Request *request)
{
	MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void send_in_every_way(void)
{
	static char attached[4096];
	MPI_Request requests[3];
	MPI_Buffer_attach(attached, sizeof(attached));
	send(1, 1, 0, WORLD);
	MPI_Bsend(out, 2, MPI_CHAR, 1, 0, WORLD);
	MPI_Ssend(out, 3, MPI_CHAR, 1, 0, WORLD);
	MPI_Isend(out, 1, MPI_INT, 1, 0, WORLD, &requests[0]);
	MPI_Ibsend(out, 5, MPI_CHAR, 1, 0, WORLD, &requests[1]);
	MPI_Issend(out, 6, MPI_CHAR, 1, 0, WORLD, &requests[2]);
	MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
	for (int bytes = 7; bytes <= 19; bytes++)
		send(bytes, 1, 0, WORLD);
	send(99, MPI_PROC_NULL, 0, WORLD);
}

static void receive_in_every_way(void)
{
	MPI_Request requests[3];
	MPI_Message message;
	MPI_Status status;
	int done = 0, index;
	MPI_Recv(in[0], ROOM, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
	CHECK(status.MPI_SOURCE == 0);
	MPI_Probe(0, 0, WORLD, MPI_STATUS_IGNORE);
	receive(0, 0, WORLD);
	MPI_Mprobe(0, 0, WORLD, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in[0], ROOM, MPI_CHAR, &message, MPI_STATUS_IGNORE);
	while (!done)
		MPI_Improbe(0, 0, WORLD, &done, &message, MPI_STATUS_IGNORE);
	MPI_Mrecv(in[0], ROOM, MPI_CHAR, &message, MPI_STATUS_IGNORE);

	requests[0] = MPI_REQUEST_NULL;
	for (requests[1] = post(0, 0, 0), done = 0; !done;)
		MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
	for (requests[1] = post(0, 0, 0), done = 0; !done;)
		MPI_Testall(2, requests, &done, MPI_STATUSES_IGNORE);
	for (requests[1] = post(0, 0, 0), done = 0; !done;)
		MPI_Testany(2, requests, &index, &done, MPI_STATUS_IGNORE);
	for (requests[1] = post(0, 0, 0), done = 0; !done;)
		MPI_Testsome(2, requests, &done, &index, MPI_STATUSES_IGNORE);
	requests[1] = post(0, 0, 0);
	MPI_Waitany(2, requests, &index, &status);
	CHECK(index == 1 && status.MPI_TAG == 0);
	MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
	CHECK(index == MPI_UNDEFINED);
	requests[1] = post(0, 0, 0);
	MPI_Waitsome(2, requests, &done, &index, MPI_STATUSES_IGNORE);
	requests[1] = post(0, 0, 0);
	MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

	// Completed in another order than they were posted: with and without wildcards.
	for (int wild = 0; wild < 2; wild++) {
		for (int i = 0; i < 3; i++)
			requests[i] = post(i, wild && i != 1 ? MPI_ANY_SOURCE : 0,
					   wild ? MPI_ANY_TAG : 0);
		for (int i = 3; i-- > 0;)
			finish(&requests[i]);
	}
	requests[0] = post(0, 0, 0);
	receive(0, 0, WORLD);
	finish(&requests[0]);
	receive(MPI_PROC_NULL, 0, WORLD);
}

static void cancel_and_persist(int rank)
{
	MPI_Request request, cancelled = MPI_REQUEST_NULL;
	if (rank == 1) {
		cancelled = post(0, 0, 5);
		MPI_Cancel(&cancelled);
	}
	MPI_Barrier(WORLD);
	if (rank == 0) {
		send(20, 1, 5, WORLD);
		MPI_Send_init(out, 21, MPI_CHAR, 1, 5, WORLD, &request);
	} else if (rank == 1) {
		receive(0, 5, WORLD);
		finish(&cancelled);
		MPI_Recv_init(in[0], ROOM, MPI_CHAR, MPI_ANY_SOURCE, 5, WORLD, &request);
	} else {
		return;
	}
	MPI_Start(&request);
	finish(&request);
	finish(&request);
	MPI_Startall(1, &request);
	finish(&request);
	MPI_Request_free(&request);
}

/** Ranks and tags are the same on each, and messages are taken in the other order. */
static void use_communicators(int rank)
{
	MPI_Comm twins[2], reversed, half, bridge;
	MPI_Request request;
	MPI_Comm_dup(WORLD, &twins[0]);
	MPI_Comm_idup(WORLD, &twins[1], &request);
	finish(&request);
	for (int i = 0; i < 2; i++) {
		if (rank == 0)
			send(30 + i, 2, 0, twins[i]);
		else if (rank == 2)
			receive(0, 0, twins[1 - i]);
	}
	MPI_Comm_split(WORLD, 0, -rank, &reversed);
	if (rank == 2)
		send(32, 2, 0, reversed);
	else if (rank == 0)
		MPI_Irecv(in[0], ROOM, MPI_CHAR, 0, 0, reversed, &request);
	MPI_Comm_free(&reversed);
	finish(&request);

	MPI_Comm_split(WORLD, rank == 0, 0, &half);
	MPI_Intercomm_create(half, 0, WORLD, rank == 0, 7, &bridge);
	if (rank == 0)
		send(33, 1, 0, bridge);
	else if (rank == 2)
		receive(0, 0, bridge);
	MPI_Bcast(out, 34, MPI_CHAR, rank == 0 ? MPI_ROOT : 0, bridge);
	if (rank == 2)
		MPI_Sendrecv(out, 35, MPI_CHAR, 0, 0, in[0], ROOM, MPI_CHAR, 0, 0, MPI_COMM_SELF,
			     MPI_STATUS_IGNORE);

	MPI_Comm_set_errhandler(twins[0], MPI_ERRORS_RETURN);
	CHECK(rank != 0 || MPI_Send(out, 1, MPI_CHAR, 77, 0, twins[0]) != MPI_SUCCESS);
	MPI_Comm *const made[] = { &twins[0], &twins[1], &half, &bridge };
	for (int i = 0; i < 4; i++)
		MPI_Comm_free(made[i]);
}

static void meet(int rank)
{
	const int counts[] = { 2, 2, 2 }, places[] = { 0, 2, 4 };
	MPI_Request request;
	int sum = rank;
	MPI_Bcast(out, 10, MPI_INT, 1, WORLD);
	MPI_Reduce(out, in[0], 3, MPI_INT, MPI_SUM, 2, WORLD);
	MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, WORLD);
	CHECK(sum == 3);
	MPI_Scan(out, in[0], 5, MPI_INT, MPI_SUM, WORLD);
	// What a rank does not use may be nonsense.
	MPI_Gather(rank ? out : MPI_IN_PLACE, rank ? 6 : -1, rank ? MPI_INT : MPI_DATATYPE_NULL,
		   in[0], 6, rank ? MPI_DATATYPE_NULL : MPI_INT, 0, WORLD);
	MPI_Gatherv(out, 2, MPI_INT, in[0], rank ? NULL : counts, rank ? NULL : places, MPI_INT, 0,
		    WORLD);
	MPI_Scatter(out, 7, MPI_INT, in[0], 7, MPI_INT, 0, WORLD);
	MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in[0], 8, MPI_INT, WORLD);
	MPI_Alltoall(out, 3, MPI_INT, in[0], 3, MPI_INT, WORLD);
	MPI_Alltoallv(out, counts, places, MPI_INT, in[0], counts, places, MPI_INT, WORLD);
	MPI_Reduce_scatter(out, in[0], counts, MPI_DOUBLE, MPI_SUM, WORLD);
	MPI_Iallreduce(out, in[0], 11, MPI_INT, MPI_SUM, WORLD, &request);
	finish(&request);
}

void make_every_call(int rank)
{
	if (rank == 0)
		send_in_every_way();
	else if (rank == 1)
		receive_in_every_way();
	cancel_and_persist(rank);
	use_communicators(rank);
	meet(rank);
}

// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)
