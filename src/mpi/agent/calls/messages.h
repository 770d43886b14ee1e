/* What the wrappers of sends and receives share. Those that return an int close the zone. */
#ifndef LEVER_MPI_AGENT_CALLS_MESSAGES_H
#define LEVER_MPI_AGENT_CALLS_MESSAGES_H

#include "mpi/agent/calls/requests.h"

struct outgoing {
	struct comm *comm;
	int peer, tag;
	uint64_t id;
};

/** Have a status even if the program wants none. */
#define NEED_STATUS(status)    \
	MPI_Status own_status; \
	(status) = (status) == MPI_STATUS_IGNORE ? &own_status : (status)

void put_peer(struct zone *zone, int peer, int tag);

/** The edge leaves before the call, since the message may arrive before that returns. */
struct outgoing depart(MPI_Comm handle, int rank, int tag);
void sent(struct zone *zone, struct outgoing message, int result, int64_t count, MPI_Datatype type);

/** `rank` is the source that the program gave. MPICH may not set the status for MPI_PROC_NULL. */
int received(struct zone *zone, MPI_Comm handle, int rank, const MPI_Status *status, int result);
int exchanged(struct zone *zone, MPI_Comm handle, int rank, const MPI_Status *status, int result);

/** Follow a persistent request; or with the `zone` of its call, a receive that is posted now. */
void follow(MPI_Comm handle, struct request request, struct zone *zone);

/** A send that is over at once may share its handle with others, and no one waits for it. */
void follow_send(struct outgoing message, MPI_Request handle, bool may_wait);

#endif
