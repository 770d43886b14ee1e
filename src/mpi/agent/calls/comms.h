/*
 * Names for communicators and messages on which all ranks agree without talking. A communicator is
 * named by its parent, and by how many were made from that before. A message is named by its
 * channel, which is communicator, sender, receiver and tag, and by how many went that way before.
 *
 * All of this needs the world's lock.
 */
#ifndef LEVER_MPI_AGENT_CALLS_COMMS_H
#define LEVER_MPI_AGENT_CALLS_COMMS_H

#include "mpi/agent/calls/wrap.h"

#define NO_PEER (-1)

struct comm {
	uint64_t id;
	uint64_t collectives; // So far.
	unsigned users;
	bool known, inter; // What follows is asked for at its first use.
	int rank, size, peer_count;
	MPI_Group peers;
	int *peers_in_world; // Plus 2; 0 until needed.
	uint32_t first_receive, last_receive; // Of requests.c.
};

/** NULL for MPI_COMM_NULL, outside MPI's life, and when out of memory. */
struct comm *comm_find(MPI_Comm handle);

/** `handle` is new. With an `id` of 0, it is named by its members. It is not asked anything yet. */
void comm_add(MPI_Comm handle, uint64_t id);

/** A number on which its members agree, and which no other part of the same split has. */
uint64_t comm_part(MPI_Comm handle);

void comm_remove(MPI_Comm handle);
void comm_release(struct comm *comm);

/** A peer's rank in MPI_COMM_WORLD, or NO_PEER. */
int comm_peer(struct comm *comm, int rank);

enum direction { SENDING, RECEIVING };

/** The id of the next message on a channel, or 0. The channel's count then changes by `step`. */
uint64_t channel_next(const struct comm *comm, enum direction direction, int peer, int tag,
		      int step);

#endif
