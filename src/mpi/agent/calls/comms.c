#include "mpi/agent/calls/comms.h"

#include "util/nomalloc/map.h"

#include <sys/mman.h>

// A program that never uses a tag twice would otherwise take memory without end. These take 64 MiB.
#define CHANNELS_MAX (1u << 21)

struct known_comm {
	uint64_t handle;
	struct comm *comm;
};

/** How many messages a channel has had, or how many communicators a set of members. */
struct count {
	uint64_t key, value;
};

static struct map comms[OBJECT_KINDS], counts;

int rank_in_world(MPI_Group group, int rank)
{
	int translated = MPI_UNDEFINED;
	PMPI_Group_translate_ranks(group, 1, &rank, world.group, &translated);
	return translated == MPI_UNDEFINED ? NO_PEER : translated;
}

/** Hash the first `most` members of each side, so that both sides get the same. */
static uint64_t hash_members(MPI_Comm handle, int most)
{
	int inter = 0, size = 0;
	uint64_t sum = 0;
	PMPI_Comm_test_inter(handle, &inter);
	for (int side = 0; side <= !!inter; side++) {
		MPI_Group group;
		(side ? PMPI_Comm_remote_group : PMPI_Comm_group)(handle, &group);
		PMPI_Group_size(group, &size);
		uint64_t hash = 0;
		for (int rank = 0; rank < LESSER(size, most); rank++)
			hash = hash_three(hash, (uint64_t)rank_in_world(group, rank), 0);
		sum += hash;
		PMPI_Group_free(&group);
	}
	return sum;
}

uint64_t comm_part(MPI_Comm handle)
{
	return hash_members(handle, 1);
}

void comm_release(struct comm *comm)
{
	if (--comm->users)
		return;
	if (comm->known)
		PMPI_Group_free(&comm->peers);
	if (comm->peers_in_world)
		munmap(comm->peers_in_world, (size_t)comm->peer_count * sizeof(int));
	munmap(comm, sizeof(*comm));
}

struct comm *object_find(enum object_kind kind, uint64_t handle)
{
	const struct known_comm *known = MAP_FIND(&comms[kind], struct known_comm, handle);
	return known && world.running ? known->comm : NULL;
}

void object_remove(enum object_kind kind, uint64_t handle)
{
	const struct known_comm *known = MAP_FIND(&comms[kind], struct known_comm, handle);
	if (known) {
		comm_release(known->comm);
		MAP_REMOVE(&comms[kind], struct known_comm, handle);
	}
}

static struct comm *add(enum object_kind kind, uint64_t handle, uint64_t id)
{
	object_remove(kind, handle);
	struct comm *comm = lvr_pages(sizeof(*comm));
	struct known_comm *known = comm ? MAP_ADD(&comms[kind], struct known_comm, handle) : NULL;
	if (!known) {
		if (comm)
			munmap(comm, sizeof(*comm));
		return NULL;
	}
	comm->id = id;
	comm->users = 1;
	return known->comm = comm;
}

struct comm *comm_add(MPI_Comm handle, uint64_t id)
{
	if (!id) {
		uint64_t members = hash_three(world.run, hash_members(handle, INT_MAX), 0);
		struct count *count = MAP_ADD(&counts, struct count, members);
		id = hash_three(members, count ? count->value++ : 0, 0);
	}
	return add(OBJECT_COMM, HANDLE_KEY(handle), id);
}

static void describe(struct comm *comm, MPI_Comm handle)
{
	int inter = 0;
	PMPI_Comm_test_inter(handle, &inter);
	PMPI_Comm_rank(handle, &comm->rank);
	PMPI_Comm_size(handle, &comm->size);
	(inter ? PMPI_Comm_remote_group : PMPI_Comm_group)(handle, &comm->peers);
	PMPI_Group_size(comm->peers, &comm->peer_count);
	comm->inter = inter;
	comm->known = true;
}

void object_add(enum object_kind kind, uint64_t handle, uint64_t id, MPI_Comm parent)
{
	struct comm *comm = add(kind, handle, id);
	if (comm)
		describe(comm, parent);
}

struct comm *comm_find(MPI_Comm handle)
{
	if (!world.running || !HANDLE_KEY(handle) || handle == MPI_COMM_NULL)
		return NULL;
	struct comm *comm = object_find(OBJECT_COMM, HANDLE_KEY(handle));
	comm = comm ? comm : comm_add(handle, 0);
	if (comm && !comm->known)
		describe(comm, handle);
	return comm;
}

int comm_peer(struct comm *comm, int rank)
{
	if (!comm || rank < 0 || rank >= comm->peer_count)
		return NO_PEER;
	if (!comm->peers_in_world)
		comm->peers_in_world = lvr_pages((size_t)comm->peer_count * sizeof(int));
	if (!comm->peers_in_world)
		return rank_in_world(comm->peers, rank);
	if (!comm->peers_in_world[rank])
		comm->peers_in_world[rank] = rank_in_world(comm->peers, rank) + 2;
	return comm->peers_in_world[rank] - 2;
}

uint64_t channel_next(const struct comm *comm, enum direction direction, int peer, int tag,
		      int step)
{
	static bool warned;
	if (peer == NO_PEER)
		return 0;
	uint64_t ends = direction == SENDING ? (uint64_t)world.rank << 32 | (uint32_t)peer :
					       (uint64_t)peer << 32 | (uint32_t)world.rank;
	uint64_t channel = hash_three(comm->id, ends, (uint64_t)tag);
	// A rank that sends to itself is at both ends.
	uint64_t key = (channel & ~3ull) | 2 | direction;
	struct count *count = counts.count < CHANNELS_MAX ? MAP_ADD(&counts, struct count, key) :
							    MAP_FIND(&counts, struct count, key);
	if (!count) {
		if (!warned)
			lever_private_note(
				"messages with new tags have no edge, as the program used "
				"more tags than lever has memory to follow",
				0);
		warned = true;
		return 0;
	}
	uint64_t id = hash_three(channel, count->value, 0);
	count->value += (uint64_t)step;
	return id;
}
