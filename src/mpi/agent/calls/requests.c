#include "mpi/agent/calls/requests.h"

#include "util/nomalloc/map.h"

static struct buffer pool; // Numbered from 1.
static uint32_t first_free;

struct numbered {
	uint64_t handle;
	uint32_t number;
};

static struct map numbers;

struct request *request_at(uint32_t number)
{
	return &BUFFER_ITEMS(&pool, struct request)[number - 1];
}

uint32_t request_find(MPI_Request handle)
{
	const struct numbered *row =
		HANDLE_KEY(handle) ? MAP_FIND(&numbers, struct numbered, HANDLE_KEY(handle)) : NULL;
	return row ? row->number : 0;
}

uint32_t request_add(struct request request)
{
	if (!first_free && lvr_buffer_resize(&pool, pool.size + sizeof(request)))
		first_free = (uint32_t)BUFFER_COUNT(&pool, struct request);
	struct numbered *row =
		first_free ? MAP_ADD(&numbers, struct numbered, HANDLE_KEY(request.handle)) : NULL;
	if (!row)
		return 0;
	// Any request that had this handle is over, though its thread may not have said so yet.
	uint32_t number = first_free;
	first_free = request_at(number)->after;
	row->number = number;
	*request_at(number) = request;
	request.comm->users++;
	return number;
}

void request_move(MPI_Request from, MPI_Request to)
{
	uint32_t number = request_find(from);
	if (!number)
		return;
	MAP_REMOVE(&numbers, struct numbered, HANDLE_KEY(from));
	struct numbered *row = MAP_ADD(&numbers, struct numbered, HANDLE_KEY(to));
	if (row)
		row->number = number;
	request_at(number)->handle = to;
}

uint64_t posting_next(struct zone *zone)
{
	static uint64_t postings;
	fields_put(&zone->fields, FIELD_MPI_POSTING, (int64_t)++postings);
	return postings;
}

void request_post(uint32_t number, uint64_t posting)
{
	struct request *request = request_at(number);
	struct comm *comm = request->comm;
	request->rank = request->posted_rank;
	request->tag = request->posted_tag;
	request->id = 0;
	request->posting = posting;
	request->active = request->listed = true;
	request->cancelling = false;
	request->thread = pthread_self();
	request->before = comm->last_receive;
	request->after = 0;
	*(comm->last_receive ? &request_at(comm->last_receive)->after : &comm->first_receive) =
		number;
	comm->last_receive = number;
}

static void unlist(struct request *request)
{
	struct comm *comm = request->comm;
	if (!request->listed)
		return;
	*(request->before ? &request_at(request->before)->after : &comm->first_receive) =
		request->after;
	*(request->after ? &request_at(request->after)->before : &comm->last_receive) =
		request->before;
	request->listed = false;
}

void request_retire(uint32_t number, bool for_good)
{
	struct request *request = request_at(number);
	unlist(request);
	request->active = false;
	if (request->persistent && !for_good)
		return;
	if (request_find(request->handle) == number)
		MAP_REMOVE(&numbers, struct numbered, HANDLE_KEY(request->handle));
	comm_release(request->comm);
	request->after = first_free;
	first_free = number;
}

void request_complete(uint32_t number, const MPI_Status *status)
{
	struct request *request = request_at(number);
	int cancelled = 0;
	if (request->cancelling)
		PMPI_Test_cancelled(status, &cancelled);
	request->cancelling = false;
	// If it is known to be cancelled, its status says nothing of a source.
	if (request->lacks_status || request->rank == MPI_PROC_NULL)
		return;
	request->rank = cancelled ? MPI_PROC_NULL : status->MPI_SOURCE;
	request->tag = cancelled ? 0 : status->MPI_TAG;
}

/** Whether a receive that was posted earlier has taken a message from this channel. */
static bool took_from(uint32_t number, int rank, int tag)
{
	const struct request *request = request_at(number);
	if ((request->rank != rank && request->rank != MPI_ANY_SOURCE) ||
	    (request->tag != tag && request->tag != MPI_ANY_TAG))
		return false;
	// It could have had this message, so it has had an earlier one; but from where? Another
	// thread might be freeing it, and then the order of completion has to do.
	if (request->rank != rank || request->tag != tag || request->cancelling) {
		MPI_Status status;
		int done = 0;
		if (!world.threaded)
			PMPI_Request_get_status(request->handle, &done, &status);
		if (!done)
			return false;
		request_complete(number, &status);
	}
	return request->rank == rank && request->tag == tag;
}

uint64_t receive_name(struct comm *comm, uint32_t number, int rank, int tag, int step)
{
	int peer = comm_peer(comm, rank);
	if (number && !request_at(number)->listed)
		return request_at(number)->id + request_at(number)->starts;
	if (peer == NO_PEER)
		return 0;

	// Between threads, MPI promises no order.
	pthread_t thread = number ? request_at(number)->thread : pthread_self();
	for (uint32_t earlier = comm->first_receive, next; earlier != number; earlier = next) {
		struct request *request = request_at(earlier);
		next = request->after;
		if ((!world.threaded || pthread_equal(request->thread, thread)) &&
		    took_from(earlier, rank, tag)) {
			request->id = channel_next(comm, RECEIVING, peer, tag, 1);
			unlist(request);
		}
	}
	if (number)
		unlist(request_at(number));
	return channel_next(comm, RECEIVING, peer, tag, step);
}

void request_abandon(uint32_t number)
{
	const struct request *request = request_at(number);
	if (request->listed && !request->cancelling && request->tag != MPI_ANY_TAG)
		receive_name(request->comm, number, request->rank, request->tag, 1);
	request_retire(number, true);
}
