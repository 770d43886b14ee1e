/* Starting, cancelling and freeing requests; and partitioned ones. */
#include "mpi/agent/calls/messages.h"
#include "mpi/agent/calls/polls.h"

/** What one call starts. */
struct starting {
	struct zone *zone;
	int64_t bytes;
	uint64_t posting;
	struct id_list arrivals;
};

static void start_one(struct starting *starting, uint32_t number)
{
	struct request *request = request_at(number);
	if (request->kind == REQUEST_RECEIVE && !starting->posting)
		starting->posting = posting_next(starting->zone);
	if (request->kind == REQUEST_COLLECTIVE) {
		request->starts++;
		request->active = request->waits;
		list_add(&starting->arrivals, request->needed ? request->id + request->starts : 0);
		starting->bytes += request->bytes;
	} else if (request->partitions) {
		request->starts++;
		request->active = true;
		request->unready = request->partitions;
		request->posting = starting->posting;
	} else if (request->kind == REQUEST_RECEIVE) {
		request_post(number, starting->posting);
	} else {
		request->id = channel_next(request->comm, SENDING,
					   comm_peer(request->comm, request->posted_rank),
					   request->posted_tag, 1);
		if (request->id)
			lever_private_send(request->id);
		request->active = true;
		starting->bytes += request->bytes;
	}
}

static void start_all(struct zone *zone, int count, const MPI_Request *requests)
{
	struct starting starting;
	starting.zone = zone;
	starting.bytes = 0;
	starting.posting = starting.arrivals.size = 0;
	world_lock();
	for (int i = 0; i < count && requests; i++) {
		uint32_t number = request_find(requests[i]);
		struct request *request = number ? request_at(number) : NULL;
		if (!request || !request->persistent || request->active)
			continue;
		if (count == 1 && request->kind != REQUEST_COLLECTIVE)
			put_peer(zone, comm_peer(request->comm, request->posted_rank),
				 request->posted_tag);
		start_one(&starting, number);
	}
	world_unlock();
	fields_put(&zone->fields, FIELD_BYTES, starting.bytes);
	put_list(&zone->fields, FIELD_MPI_ARRIVALS, &starting.arrivals);
}

/** Open MPI may start a request by putting a new one in its place, if the old is still in use. */
static int follow_moves(int count, MPI_Request *requests, const MPI_Request *before, int result)
{
	world_lock();
	for (int i = 0; i < count; i++) {
		if (requests[i] != before[i])
			request_move(before[i], requests[i]);
	}
	world_unlock();
	return result;
}

WRAP(Start, MPI_Request *request)
{
	struct zone zone;
	zone_open(&zone, call);
	start_all(&zone, 1, request);
	MPI_Request before = request ? *request : MPI_REQUEST_NULL;
	return zone_close(&zone,
			  follow_moves(request != NULL, request, &before, NEXT(Start)(request)));
}

WRAP(Startall, int count, MPI_Request requests[])
{
	struct zone zone;
	struct scratch scratch;
	zone_open(&zone, call);
	start_all(&zone, count, requests);
	size_t size = requests && count > 0 ? (size_t)count * sizeof(MPI_Request) : 0;
	MPI_Request *before = scratch_init(&scratch, size);
	if (before && size)
		memcpy(before, requests, size);
	int result = follow_moves(before && size ? count : 0, requests, before,
				  NEXT(Startall)(count, requests));
	scratch_deinit(&scratch);
	return zone_close(&zone, result);
}

WRAP(Cancel, MPI_Request *request)
{
	world_lock();
	uint32_t number = request ? request_find(*request) : 0;
	if (number)
		request_at(number)->cancelling = true;
	world_unlock();
	return NEXT(Cancel)(request);
}

WRAP(Request_free, MPI_Request *handle)
{
	world_lock();
	uint32_t number = handle ? request_find(*handle) : 0;
	if (number)
		request_abandon(number);
	world_unlock();
	return NEXT(Request_free)(handle);
}

#if LEVER_MPI_4
/** The two sides are matched once, in the order that they were made. */
static void follow_partitioned(MPI_Comm handle, struct request request)
{
	world_lock();
	request.comm = comm_find(handle);
	request.id = channel_next(request.comm, request.kind == REQUEST_SEND ? SENDING : RECEIVING,
				  comm_peer(request.comm, request.rank),
				  TAG_PARTITIONED + request.tag, 1);
	request.posted_rank = request.rank;
	request.posted_tag = request.tag;
	request.persistent = request.lacks_status = true;
	if (request.id && request.partitions > 0)
		request_add(request);
	world_unlock();
}

// Some MPIs declare a const buffer, and others do not.
#define PARTITIONED(name, request_kind)                                                            \
	WRAP(name, void *data, int partitions, MPI_Count count, MPI_Datatype type, int rank,       \
	     int tag, MPI_Comm comm, MPI_Info info, MPI_Request *request)                          \
	{                                                                                          \
		int result =                                                                       \
			NEXT(name)(data, partitions, count, type, rank, tag, comm, info, request); \
		if (result == MPI_SUCCESS)                                                         \
			follow_partitioned(                                                        \
				comm,                                                              \
				(struct request){ .kind = (request_kind),                          \
						  .handle = *request,                              \
						  .rank = rank,                                    \
						  .tag = tag,                                      \
						  .partitions = partitions,                        \
						  .bytes = bytes_of(partitions * count, type) });  \
		return result;                                                                     \
	}

PARTITIONED(Psend_init, REQUEST_SEND)
PARTITIONED(Precv_init, REQUEST_RECEIVE)

/** The message counts as sent when its last partition is ready. Only that call has a zone. */
static bool make_ready(struct zone *zone, const struct call *call, MPI_Request handle, int count)
{
	world_lock();
	uint32_t number = request_find(handle);
	struct request *request = number ? request_at(number) : NULL;
	bool is_last = request && request->unready > 0 && (request->unready -= count) <= 0;
	if (is_last) {
		zone_open(zone, call);
		lever_private_send(request->id + request->starts);
		put_peer(zone, comm_peer(request->comm, request->rank), request->tag);
		fields_put(&zone->fields, FIELD_BYTES, request->bytes);
	}
	world_unlock();
	return is_last;
}

#define READY(name, count, parameters, arguments)                       \
	WRAP_LIST(name, UNPACK parameters, MPI_Request request)         \
	{                                                               \
		struct zone zone;                                       \
		bool is_last = make_ready(&zone, call, request, count); \
		int result = NEXT(name)(UNPACK arguments, request);     \
		return is_last ? zone_close(&zone, result) : result;    \
	}

READY(Pready, 1, (int partition), (partition))
READY(Pready_range, last - first + 1, (int first, int last), (first, last))
READY(Pready_list, count, (int count, int *partitions), (count, partitions))

WRAP(Parrived, MPI_Request handle, int partition, int *arrived)
{
	struct zone zone;
	int64_t began = poll_begin();
	int result = NEXT(Parrived)(handle, partition, arrived);
	if (result != MPI_SUCCESS || !*arrived) {
		poll_failed(began);
		return result;
	}
	if (!polled_ns)
		return result;
	zone_open(&zone, call);
	world_lock();
	uint32_t number = request_find(handle);
	if (number)
		fields_put_hex(&zone.fields, FIELD_MPI_MESSAGE,
			       request_at(number)->id + request_at(number)->starts);
	world_unlock();
	return zone_close(&zone, result);
}
#endif
