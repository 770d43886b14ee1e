/* Sends, receives and probes. */
#include "mpi/agent/calls/requests.h"

struct outgoing {
	struct comm *comm;
	int peer, tag;
	uint64_t id;
};

/** The edge leaves before the call, since the message may arrive before that returns. */
static struct outgoing depart(MPI_Comm handle, int rank, int tag)
{
	world_lock();
	struct comm *comm = comm_find(handle);
	int peer = comm_peer(comm, rank);
	uint64_t id = channel_next(comm, SENDING, peer, tag, 1);
	world_unlock();
	if (id)
		lever_private_send(id);
	return (struct outgoing){ comm, peer, tag, id };
}

static void put_peer(struct zone *zone, int peer, int tag)
{
	if (peer != NO_PEER)
		fields_put(&zone->fields, FIELD_MPI_PEER, peer);
	if (peer != NO_PEER && tag != MPI_ANY_TAG)
		fields_put(&zone->fields, FIELD_MPI_TAG, tag);
}

static void sent(struct zone *zone, struct outgoing message, int result, int count,
		 MPI_Datatype type)
{
	put_peer(zone, message.peer, message.tag);
	if (took_place(result)) {
		fields_put(&zone->fields, FIELD_BYTES,
			   message.peer == NO_PEER ? 0 : bytes_of(count, type));
		return;
	}
	world_lock();
	channel_next(message.comm, SENDING, message.peer, message.tag, -1);
	world_unlock();
}

/** Returns the sender's rank in the world. With `ret_id`, the message is only probed. */
static int arrive(MPI_Comm handle, const MPI_Status *status, uint64_t *ret_id)
{
	world_lock();
	struct comm *comm = comm_find(handle);
	int peer = comm_peer(comm, status->MPI_SOURCE);
	uint64_t id = receive_name(comm, 0, status->MPI_SOURCE, status->MPI_TAG, !ret_id);
	world_unlock();
	if (ret_id)
		*ret_id = id;
	else if (id)
		lever_private_receive(id);
	return peer;
}

static int received(struct zone *zone, MPI_Comm handle, const MPI_Status *status, int result)
{
	if (took_place(result)) {
		put_peer(zone, arrive(handle, status, NULL), status->MPI_TAG);
		fields_put(&zone->fields, FIELD_BYTES, status_bytes(status));
	}
	return zone_close(zone, result);
}

static int exchanged(struct zone *zone, MPI_Comm handle, const MPI_Status *status, int result)
{
	fields_put(&zone->fields, FIELD_BLOCKING, 1);
	int source = took_place(result) ? arrive(handle, status, NULL) : NO_PEER;
	if (source != NO_PEER) {
		fields_put(&zone->fields, FIELD_MPI_SOURCE, source);
		fields_put(&zone->fields, FIELD_MPI_RECEIVED, status_bytes(status));
	}
	return zone_close(zone, result);
}

/** Have a status even if the program wants none. */
#define NEED_STATUS(status)    \
	MPI_Status own_status; \
	(status) = (status) == MPI_STATUS_IGNORE ? &own_status : (status)

static void follow(MPI_Comm handle, struct request request, struct zone *zone)
{
	world_lock();
	request.comm = request.posted_rank == MPI_PROC_NULL ? NULL : comm_find(handle);
	uint32_t number = request.comm ? request_add(request) : 0;
	if (number && !request.persistent)
		request_post(number);
	int peer = comm_peer(request.comm, request.posted_rank);
	world_unlock();
	if (zone)
		put_peer(zone, peer, request.posted_tag);
}

/** A send that is over at once may share its handle with others, and no one waits for it. */
static void follow_send(struct outgoing message, MPI_Request handle, bool may_wait)
{
	int done = 1;
	if (message.id && may_wait)
		PMPI_Request_get_status(handle, &done, MPI_STATUS_IGNORE);
	if (done)
		return;
	world_lock();
	request_add((struct request){ .kind = REQUEST_SEND,
				      .handle = handle,
				      .comm = message.comm,
				      .id = message.id,
				      .active = true });
	world_unlock();
}

// Unless it is synchronous, a smaller message goes without its receiver.
#define EAGER_BYTES 1024

#define SEND_PARAMETERS \
	const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm

#define SENDS(blocking, immediate, synchronous)                                                  \
	WRAP_LIST(blocking, SEND_PARAMETERS)                                                     \
	{                                                                                        \
		struct zone zone;                                                                \
		zone_open(&zone, call);                                                          \
		struct outgoing message = depart(comm, rank, tag);                               \
		int result = NEXT(blocking)(data, count, type, rank, tag, comm);                 \
		sent(&zone, message, result, count, type);                                       \
		fields_put(&zone.fields, FIELD_BLOCKING, 1);                                     \
		return zone_close(&zone, result);                                                \
	}                                                                                        \
	WRAP_LIST(immediate, SEND_PARAMETERS, MPI_Request *request)                              \
	{                                                                                        \
		struct zone zone;                                                                \
		zone_open(&zone, call);                                                          \
		struct outgoing message = depart(comm, rank, tag);                               \
		int result = NEXT(immediate)(data, count, type, rank, tag, comm, request);       \
		sent(&zone, message, result, count, type);                                       \
		if (result == MPI_SUCCESS)                                                       \
			follow_send(message, *request,                                           \
				    (synchronous) || bytes_of(count, type) >= EAGER_BYTES);      \
		return zone_close(&zone, result);                                                \
	}                                                                                        \
	WRAP_LIST(blocking##_init, SEND_PARAMETERS, MPI_Request *request)                        \
	{                                                                                        \
		int result = NEXT(blocking##_init)(data, count, type, rank, tag, comm, request); \
		if (result == MPI_SUCCESS)                                                       \
			follow(comm,                                                             \
			       (struct request){ .kind = REQUEST_SEND,                           \
						 .handle = *request,                             \
						 .posted_rank = rank,                            \
						 .posted_tag = tag,                              \
						 .bytes = bytes_of(count, type),                 \
						 .persistent = true },                           \
			       NULL);                                                            \
		return result;                                                                   \
	}

SENDS(Send, Isend, false)
SENDS(Bsend, Ibsend, false)
SENDS(Ssend, Issend, true)
SENDS(Rsend, Irsend, false)

WRAP(Recv, void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
     MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	return received(&zone, comm, status,
			NEXT(Recv)(data, count, type, rank, tag, comm, status));
}

WRAP(Irecv, void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
     MPI_Request *request)
{
	struct zone zone;
	zone_open(&zone, call);
	int result = NEXT(Irecv)(data, count, type, rank, tag, comm, request);
	if (result == MPI_SUCCESS) {
		follow(comm,
		       (struct request){
			       .handle = *request, .posted_rank = rank, .posted_tag = tag },
		       &zone);
		fields_put(&zone.fields, FIELD_BYTES, bytes_of(count, type));
	}
	return zone_close(&zone, result);
}

WRAP(Recv_init, void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
     MPI_Request *request)
{
	int result = NEXT(Recv_init)(data, count, type, rank, tag, comm, request);
	if (result == MPI_SUCCESS)
		follow(comm,
		       (struct request){ .handle = *request,
					 .posted_rank = rank,
					 .posted_tag = tag,
					 .persistent = true },
		       NULL);
	return result;
}

WRAP(Sendrecv, const void *data, int count, MPI_Datatype type, int rank, int tag, void *room,
     int room_count, MPI_Datatype room_type, int source, int source_tag, MPI_Comm comm,
     MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	struct outgoing message = depart(comm, rank, tag);
	int result = NEXT(Sendrecv)(data, count, type, rank, tag, room, room_count, room_type,
				    source, source_tag, comm, status);
	sent(&zone, message, result, count, type);
	return exchanged(&zone, comm, status, result);
}

WRAP(Sendrecv_replace, void *data, int count, MPI_Datatype type, int rank, int tag, int source,
     int source_tag, MPI_Comm comm, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	struct outgoing message = depart(comm, rank, tag);
	int result = NEXT(Sendrecv_replace)(data, count, type, rank, tag, source, source_tag, comm,
					    status);
	sent(&zone, message, result, count, type);
	return exchanged(&zone, comm, status, result);
}

WRAP(Probe, int rank, int tag, MPI_Comm comm, MPI_Status *status)
{
	struct zone zone;
	uint64_t id = 0;
	NEED_STATUS(status);
	zone_open(&zone, call);
	int result = NEXT(Probe)(rank, tag, comm, status);
	if (result == MPI_SUCCESS) {
		put_peer(&zone, arrive(comm, status, &id), status->MPI_TAG);
		fields_put(&zone.fields, FIELD_BYTES, status_bytes(status));
	}
	if (id)
		fields_put_hex(&zone.fields, FIELD_MPI_MESSAGE, id);
	return zone_close(&zone, result);
}

WRAP(Mprobe, int rank, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	return received(&zone, comm, status, NEXT(Mprobe)(rank, tag, comm, message, status));
}

WRAP(Improbe, int rank, int tag, MPI_Comm comm, int *found, MPI_Message *message,
     MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	int result = NEXT(Improbe)(rank, tag, comm, found, message, status);
	if (result != MPI_SUCCESS || !*found)
		return result;
	zone_open(&zone, call);
	return received(&zone, comm, status, result);
}

WRAP(Mrecv, void *data, int count, MPI_Datatype type, MPI_Message *message, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	int result = NEXT(Mrecv)(data, count, type, message, status);
	if (result == MPI_SUCCESS)
		fields_put(&zone.fields, FIELD_BYTES, status_bytes(status));
	return zone_close(&zone, result);
}

static void start_all(struct zone *zone, int count, const MPI_Request *requests)
{
	int64_t bytes = 0;
	world_lock();
	for (int i = 0; i < count && requests; i++) {
		uint32_t number = request_find(requests[i]);
		struct request *request = number ? request_at(number) : NULL;
		if (!request || !request->persistent || request->active)
			continue;
		int peer = comm_peer(request->comm, request->posted_rank);
		if (count == 1)
			put_peer(zone, peer, request->posted_tag);
		if (request->kind == REQUEST_RECEIVE) {
			request_post(number);
			continue;
		}
		uint64_t id = channel_next(request->comm, SENDING, peer, request->posted_tag, 1);
		if (id)
			lever_private_send(id);
		request->id = id;
		request->active = true;
		bytes += request->bytes;
	}
	world_unlock();
	fields_put(&zone->fields, FIELD_BYTES, bytes);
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
