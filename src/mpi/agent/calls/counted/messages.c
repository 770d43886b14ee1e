/* Sends and receives. */
#include "mpi/agent/calls/messages.h"

#include "mpi/agent/calls/counted/forms.h"

static void put_posted_peer(struct zone *zone, MPI_Comm comm, int rank, int tag)
{
	world_lock();
	put_peer(zone, comm_peer(comm_find(comm), rank), tag);
	world_unlock();
}

// Unless it is synchronous, a smaller message goes without its receiver.
#define EAGER_BYTES 1024

#define SEND_PARAMETERS \
	const void *data, count_t count, MPI_Datatype type, int rank, int tag, MPI_Comm comm

#define SENDS(blocking, immediate, synchronous)                                                    \
	WRAP_COUNTED(blocking, SEND_PARAMETERS)                                                    \
	{                                                                                          \
		struct zone zone;                                                                  \
		zone_open(&zone, call);                                                            \
		struct outgoing message = depart(comm, rank, tag);                                 \
		int result = NEXT_COUNTED(blocking)(data, count, type, rank, tag, comm);           \
		sent(&zone, message, result, count, type);                                         \
		fields_put(&zone.fields, FIELD_BLOCKING, 1);                                       \
		return zone_close(&zone, result);                                                  \
	}                                                                                          \
	WRAP_COUNTED(immediate, SEND_PARAMETERS, MPI_Request *request)                             \
	{                                                                                          \
		struct zone zone;                                                                  \
		zone_open(&zone, call);                                                            \
		struct outgoing message = depart(comm, rank, tag);                                 \
		int result = NEXT_COUNTED(immediate)(data, count, type, rank, tag, comm, request); \
		sent(&zone, message, result, count, type);                                         \
		if (result == MPI_SUCCESS)                                                         \
			follow_send(message, *request,                                             \
				    (synchronous) || bytes_of(count, type) >= EAGER_BYTES);        \
		return zone_close(&zone, result);                                                  \
	}                                                                                          \
	WRAP_COUNTED(blocking##_init, SEND_PARAMETERS, MPI_Request *request)                       \
	{                                                                                          \
		int result = NEXT_COUNTED(blocking##_init)(data, count, type, rank, tag, comm,     \
							   request);                               \
		if (result == MPI_SUCCESS)                                                         \
			follow(comm,                                                               \
			       (struct request){ .kind = REQUEST_SEND,                             \
						 .handle = *request,                               \
						 .posted_rank = rank,                              \
						 .posted_tag = tag,                                \
						 .bytes = bytes_of(count, type),                   \
						 .persistent = true },                             \
			       NULL);                                                              \
		return result;                                                                     \
	}

SENDS(Send, Isend, false)
SENDS(Bsend, Ibsend, false)
SENDS(Ssend, Issend, true)
SENDS(Rsend, Irsend, false)

WRAP_COUNTED(Recv, void *data, count_t count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
	     MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	return received(&zone, comm, rank, status,
			NEXT_COUNTED(Recv)(data, count, type, rank, tag, comm, status));
}

WRAP_COUNTED(Irecv, void *data, count_t count, MPI_Datatype type, int rank, int tag, MPI_Comm comm,
	     MPI_Request *request)
{
	struct zone zone;
	zone_open(&zone, call);
	int result = NEXT_COUNTED(Irecv)(data, count, type, rank, tag, comm, request);
	if (result == MPI_SUCCESS) {
		follow(comm,
		       (struct request){
			       .handle = *request, .posted_rank = rank, .posted_tag = tag },
		       &zone);
		put_posted_peer(&zone, comm, rank, tag);
		fields_put(&zone.fields, FIELD_BYTES, bytes_of(count, type));
	}
	return zone_close(&zone, result);
}

WRAP_COUNTED(Recv_init, void *data, count_t count, MPI_Datatype type, int rank, int tag,
	     MPI_Comm comm, MPI_Request *request)
{
	int result = NEXT_COUNTED(Recv_init)(data, count, type, rank, tag, comm, request);
	if (result == MPI_SUCCESS)
		follow(comm,
		       (struct request){ .handle = *request,
					 .posted_rank = rank,
					 .posted_tag = tag,
					 .persistent = true },
		       NULL);
	return result;
}

WRAP_COUNTED(Sendrecv, const void *data, count_t count, MPI_Datatype type, int rank, int tag,
	     void *room, count_t room_count, MPI_Datatype room_type, int source, int source_tag,
	     MPI_Comm comm, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	struct outgoing message = depart(comm, rank, tag);
	int result = NEXT_COUNTED(Sendrecv)(data, count, type, rank, tag, room, room_count,
					    room_type, source, source_tag, comm, status);
	sent(&zone, message, result, count, type);
	return exchanged(&zone, comm, source, status, result);
}

WRAP_COUNTED(Sendrecv_replace, void *data, count_t count, MPI_Datatype type, int rank, int tag,
	     int source, int source_tag, MPI_Comm comm, MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	struct outgoing message = depart(comm, rank, tag);
	int result = NEXT_COUNTED(Sendrecv_replace)(data, count, type, rank, tag, source,
						    source_tag, comm, status);
	sent(&zone, message, result, count, type);
	return exchanged(&zone, comm, source, status, result);
}

WRAP_COUNTED(Mrecv, void *data, count_t count, MPI_Datatype type, MPI_Message *message,
	     MPI_Status *status)
{
	struct zone zone;
	NEED_STATUS(status);
	zone_open(&zone, call);
	int result = NEXT_COUNTED(Mrecv)(data, count, type, message, status);
	if (result == MPI_SUCCESS)
		fields_put(&zone.fields, FIELD_BYTES, status_bytes(status));
	return zone_close(&zone, result);
}

PLAIN_COUNTED(Imrecv,
	      (void *data, count_t count, MPI_Datatype type, MPI_Message *message,
	       MPI_Request *request),
	      (data, count, type, message, request))
PLAIN_COUNTED(Buffer_detach, (void *buffer, count_t *size), (buffer, size))

#if LEVER_MPI_4
static void follow_exchange(struct zone *zone, MPI_Comm comm, struct outgoing message,
			    struct request request)
{
	request.sent_id = message.id;
	request.lacks_status =
		request.posted_rank != MPI_ANY_SOURCE && request.posted_tag != MPI_ANY_TAG;
	if (request.posted_rank == MPI_PROC_NULL)
		follow_send(message, request.handle, true);
	else
		follow(comm, request, zone);
}

WRAP_COUNTED(Isendrecv, const void *data, count_t count, MPI_Datatype type, int rank, int tag,
	     void *room, count_t room_count, MPI_Datatype room_type, int source, int source_tag,
	     MPI_Comm comm, MPI_Request *request)
{
	struct zone zone;
	zone_open(&zone, call);
	struct outgoing message = depart(comm, rank, tag);
	int result = NEXT_COUNTED(Isendrecv)(data, count, type, rank, tag, room, room_count,
					     room_type, source, source_tag, comm, request);
	sent(&zone, message, result, count, type);
	if (result == MPI_SUCCESS)
		follow_exchange(&zone, comm, message,
				(struct request){ .handle = *request,
						  .posted_rank = source,
						  .posted_tag = source_tag,
						  .bytes = bytes_of(room_count, room_type) });
	return zone_close(&zone, result);
}

WRAP_COUNTED(Isendrecv_replace, void *data, count_t count, MPI_Datatype type, int rank, int tag,
	     int source, int source_tag, MPI_Comm comm, MPI_Request *request)
{
	struct zone zone;
	zone_open(&zone, call);
	struct outgoing message = depart(comm, rank, tag);
	int result = NEXT_COUNTED(Isendrecv_replace)(data, count, type, rank, tag, source,
						     source_tag, comm, request);
	sent(&zone, message, result, count, type);
	if (result == MPI_SUCCESS)
		follow_exchange(&zone, comm, message,
				(struct request){ .handle = *request,
						  .posted_rank = source,
						  .posted_tag = source_tag,
						  .bytes = bytes_of(count, type) });
	return zone_close(&zone, result);
}
#endif
