/* What sends and receives share, and probes. */
#include "mpi/agent/calls/messages.h"

#include "mpi/agent/calls/polls.h"

struct outgoing depart(MPI_Comm handle, int rank, int tag)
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

void put_peer(struct zone *zone, int peer, int tag)
{
	if (peer != NO_PEER)
		fields_put(&zone->fields, FIELD_MPI_PEER, peer);
	if (peer != NO_PEER && tag != MPI_ANY_TAG)
		fields_put(&zone->fields, FIELD_MPI_TAG, tag);
}

void sent(struct zone *zone, struct outgoing message, int result, int64_t count, MPI_Datatype type)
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

int received(struct zone *zone, MPI_Comm handle, int rank, const MPI_Status *status, int result)
{
	if (took_place(result) && rank != MPI_PROC_NULL) {
		put_peer(zone, arrive(handle, status, NULL), status->MPI_TAG);
		fields_put(&zone->fields, FIELD_BYTES, status_bytes(status));
	}
	return zone_close(zone, result);
}

int exchanged(struct zone *zone, MPI_Comm handle, int rank, const MPI_Status *status, int result)
{
	fields_put(&zone->fields, FIELD_BLOCKING, 1);
	int source = took_place(result) && rank != MPI_PROC_NULL ? arrive(handle, status, NULL) :
								   NO_PEER;
	if (source != NO_PEER) {
		fields_put(&zone->fields, FIELD_MPI_SOURCE, source);
		fields_put(&zone->fields, FIELD_MPI_RECEIVED, status_bytes(status));
	}
	return zone_close(zone, result);
}

void follow(MPI_Comm handle, struct request request, struct zone *zone)
{
	world_lock();
	request.comm = request.posted_rank == MPI_PROC_NULL ? NULL : comm_find(handle);
	uint32_t number = request.comm ? request_add(request) : 0;
	if (number && zone)
		request_post(number, posting_next(zone));
	world_unlock();
}

void follow_send(struct outgoing message, MPI_Request handle, bool may_wait)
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

static int probed(struct zone *zone, MPI_Comm comm, const MPI_Status *status, int result)
{
	uint64_t id = 0;
	if (result == MPI_SUCCESS) {
		put_peer(zone, arrive(comm, status, &id), status->MPI_TAG);
		fields_put(&zone->fields, FIELD_BYTES, status_bytes(status));
	}
	if (id)
		fields_put_hex(&zone->fields, FIELD_MPI_MESSAGE, id);
	return zone_close(zone, result);
}

WRAP(Probe, int rank, int tag, MPI_Comm comm, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	return probed(&zone, comm, status, NEXT(Probe)(rank, tag, comm, status));
}

WRAP(Iprobe, int rank, int tag, MPI_Comm comm, int *found, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	int64_t began = poll_begin();
	int result = NEXT(Iprobe)(rank, tag, comm, found, status);
	if (result != MPI_SUCCESS || !*found) {
		poll_failed(began);
		return result;
	}
	// A program may probe for one message again and again, until it has time for it.
	if (!polled_ns)
		return result;
	zone_open(&zone, call);
	return probed(&zone, comm, status, result);
}

WRAP(Mprobe, int rank, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	return received(&zone, comm, rank, status, NEXT(Mprobe)(rank, tag, comm, message, status));
}

WRAP(Improbe, int rank, int tag, MPI_Comm comm, int *found, MPI_Message *message,
     MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	int64_t began = poll_begin();
	int result = NEXT(Improbe)(rank, tag, comm, found, message, status);
	if (result != MPI_SUCCESS || !*found) {
		poll_failed(began);
		return result;
	}
	zone_open(&zone, call);
	return received(&zone, comm, rank, status, result);
}
