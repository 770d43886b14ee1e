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

#define PARTNERS_MAX 64

/** Some ranks of the world. A `count` above PARTNERS_MAX means that they are too many to list. */
struct partners {
	int count;
	int ranks[PARTNERS_MAX];
};

static inline void partners_add(struct partners *partners, int rank)
{
	for (int i = 0; i < LESSER(partners->count, PARTNERS_MAX); i++)
		rank = partners->ranks[i] == rank ? NO_PEER : rank;
	if (rank != NO_PEER && rank != world.rank && partners->count++ < PARTNERS_MAX)
		partners->ranks[partners->count - 1] = rank;
}

/** A communicator; or a window or a file, which has the members of the one that it was made on. */
struct comm {
	uint64_t id;
	uint64_t collectives; // So far.
	unsigned users;
	bool known, inter; // What follows is asked for at its first use.
	int rank, size, peer_count;
	MPI_Group peers;
	int *peers_in_world; // Plus 2; 0 until needed.
	uint32_t first_receive, last_receive; // Of requests.c.
	bool knows_neighbours;
	struct partners neighbours;
	struct partners origins, targets; // Of a window: from MPI_Win_post, and from MPI_Win_start.
};

/** NULL for MPI_COMM_NULL, outside MPI's life, and when out of memory. */
struct comm *comm_find(MPI_Comm handle);

/** `handle` is new. With an `id` of 0, it is named by its members. It is not asked anything yet. */
struct comm *comm_add(MPI_Comm handle, uint64_t id);

/** A number on which its members agree, and which no other part of the same split has. */
uint64_t comm_part(MPI_Comm handle);

void comm_release(struct comm *comm);

enum object_kind { OBJECT_COMM, OBJECT_WINDOW, OBJECT_FILE, OBJECT_KINDS };

/** These take a HANDLE_KEY(). */
void object_add(enum object_kind kind, uint64_t handle, uint64_t id, MPI_Comm parent);
struct comm *object_find(enum object_kind kind, uint64_t handle);
void object_remove(enum object_kind kind, uint64_t handle);

/** Or NO_PEER. */
int rank_in_world(MPI_Group group, int rank);

/** A peer's rank in MPI_COMM_WORLD, or NO_PEER. */
int comm_peer(struct comm *comm, int rank);

// Channels that no message of the program's has. Partitioned requests add their tag to the last.
enum { TAG_EXPOSED = -10, TAG_ACCESSED = -11, TAG_PARTITIONED = INT_MIN };

enum direction { SENDING, RECEIVING };

/** The id of the next message on a channel, or 0. The channel's count then changes by `step`. */
uint64_t channel_next(const struct comm *comm, enum direction direction, int peer, int tag,
		      int step);

#endif
