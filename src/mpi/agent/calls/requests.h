/*
 * Requests that are under way. MPI matches receives in the order that they were posted, which need
 * not be that in which they complete; so one that completes first numbers the earlier ones on its
 * channel before itself.
 *
 * All of this needs the world's lock.
 */
#ifndef LEVER_MPI_AGENT_CALLS_REQUESTS_H
#define LEVER_MPI_AGENT_CALLS_REQUESTS_H

#include "mpi/agent/calls/comms.h"

struct request {
	enum { REQUEST_RECEIVE, REQUEST_SEND, REQUEST_COLLECTIVE } kind;
	MPI_Request handle;
	struct comm *comm;
	int posted_rank, posted_tag;
	int rank, tag; // Of a receive: wildcards give way to what it turns out to have matched.
	int64_t bytes; // Of a send, or of a receive that lacks a status.
	uint64_t id; // Of its collective; or of its message, once it has been numbered.
	uint64_t sent_id; // Of the message that MPI_Isendrecv sent, beside its receive.
	uint64_t posting; // Of a receive: numbers the call that posted it.
	uint64_t starts; // Of a persistent collective, or a partitioned request. It adds to `id`.
	int partitions, unready; // Of a partitioned request: all, and those not yet ready to go.
	bool persistent, active;
	bool lacks_status; // MPICH leaves that of MPI_Isendrecv unset.
	bool waits, needed; // Of a persistent collective: for others, and by them.
	bool cancelling; // It may never match.
	bool listed; // Among its communicator's receives that have no number yet.
	pthread_t thread;
	uint32_t before, after;
};

/** Returns its number, or 0 when out of memory. It holds on to the communicator. */
uint32_t request_add(struct request request);

/** 0 if it is not followed. */
uint32_t request_find(MPI_Request handle);

/** MPI has given it another handle. */
void request_move(MPI_Request from, MPI_Request to);

/** Valid until the next is added. */
struct request *request_at(uint32_t number);

/** Number a call that posts receives, in its zone. */
uint64_t posting_next(struct zone *zone);

/** A receive has been posted. */
void request_post(uint32_t number, uint64_t posting);

/** Give it up: until it is started again if it is persistent, or `for_good`. */
void request_retire(uint32_t number, bool for_good);

/** It failed, or was freed. A receive still takes its message, though no call says when. */
void request_abandon(uint32_t number);

/** A receive has completed. Say so of all that did in one call, before naming any. */
void request_complete(uint32_t number, const MPI_Status *status);

/**
 * The id of the message from this rank of `comm` with this tag, or 0. `number` is of its request,
 * or 0 for a receive that blocked. A probe leaves the message there, with a `step` of 0.
 */
uint64_t receive_name(struct comm *comm, uint32_t number, int rank, int tag, int step);

static inline int64_t status_bytes(const MPI_Status *status)
{
	MPI_Count bytes = 0;
	PMPI_Get_elements_x(status, MPI_BYTE, &bytes);
	return GREATER((int64_t)bytes, 0);
}

#endif
