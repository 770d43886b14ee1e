/* One-sided communication: its synchronisation, and the calls that have no count. */
#include "mpi/agent/calls/windows.h"

#include "mpi/agent/calls/polls.h"

int accessed(struct zone *zone, int result, MPI_Win handle, int rank, int64_t count,
	     MPI_Datatype type)
{
	world_lock();
	int peer = comm_peer(object_find(OBJECT_WINDOW, HANDLE_KEY(handle)), rank);
	world_unlock();
	if (peer != NO_PEER)
		fields_put(&zone->fields, FIELD_MPI_PEER, peer);
	if (peer != NO_PEER && count && result == MPI_SUCCESS)
		fields_put(&zone->fields, FIELD_BYTES, bytes_of(count, type));
	return zone_close(zone, result);
}

#define ON_TARGET(name, count, type, parameters, arguments)                                      \
	WRAP_LIST(name, UNPACK parameters)                                                       \
	{                                                                                        \
		struct zone zone;                                                                \
		zone_open(&zone, call);                                                          \
		return accessed(&zone, NEXT(name)(UNPACK arguments), window, rank, count, type); \
	}

/** `rank` is NO_PEER for a call on all of the window's. */
static int locked(struct zone *zone, int result, MPI_Win handle, int rank, enum lock_step step)
{
	world_lock();
	const struct comm *window = object_find(OBJECT_WINDOW, HANDLE_KEY(handle));
	if (window && step && result == MPI_SUCCESS) {
		fields_put_hex(&zone->fields, FIELD_MPI_WINDOW, window->id);
		fields_put(&zone->fields, FIELD_MPI_LOCK_STEP, step);
	}
	world_unlock();
	return accessed(zone, result, handle, rank, 0, MPI_BYTE);
}

#define ON_LOCK(name, step, rank, parameters, arguments)                                \
	WRAP_LIST(name, UNPACK parameters)                                              \
	{                                                                               \
		struct zone zone;                                                       \
		zone_open(&zone, call);                                                 \
		return locked(&zone, NEXT(name)(UNPACK arguments), window, rank, step); \
	}

// No lock is taken by a call that promises that nobody else wants it, or that has no target.
#define IF_TAKEN(step) (promises & MPI_MODE_NOCHECK ? LOCK_NONE : (step))
#define IF_TARGET(step) (rank == MPI_PROC_NULL ? LOCK_NONE : (step))

// clang-format off
ON_LOCK(Win_lock, IF_TARGET(IF_TAKEN(kind == MPI_LOCK_EXCLUSIVE ? LOCK_EXCLUSIVE : LOCK_SHARED)),
	rank, (int kind, int rank, int promises, MPI_Win window), (kind, rank, promises, window))
ON_LOCK(Win_unlock, IF_TARGET(LOCK_RELEASE), rank, (int rank, MPI_Win window), (rank, window))
ON_LOCK(Win_flush, IF_TARGET(LOCK_FLUSH), rank, (int rank, MPI_Win window), (rank, window))
ON_LOCK(Win_flush_local, IF_TARGET(LOCK_FLUSH), rank, (int rank, MPI_Win window), (rank, window))
ON_LOCK(Win_lock_all, IF_TAKEN(LOCK_SHARED), NO_PEER, (int promises, MPI_Win window),
	(promises, window))
ON_LOCK(Win_unlock_all, LOCK_RELEASE, NO_PEER, (MPI_Win window), (window))
ON_LOCK(Win_flush_all, LOCK_FLUSH, NO_PEER, (MPI_Win window), (window))
ON_LOCK(Win_flush_local_all, LOCK_FLUSH, NO_PEER, (MPI_Win window), (window))
ON_TARGET(Fetch_and_op, 1, type,
	  (const void *out, void *in, MPI_Datatype type, int rank, MPI_Aint place, MPI_Op op,
	   MPI_Win window),
	  (out, in, type, rank, place, op, window))
ON_TARGET(Compare_and_swap, 1, type,
	  (const void *out, const void *expected, void *in, MPI_Datatype type, int rank,
	   MPI_Aint place, MPI_Win window),
	  (out, expected, in, type, rank, place, window))
ON_OBJECT(Win_fence, OBJECT_WINDOW, window, (int promises, MPI_Win window), (promises, window))
ON_OBJECT(Win_set_info, OBJECT_WINDOW, window, (MPI_Win window, MPI_Info info), (window, info))
FREES_OBJECT(Win_free, OBJECT_WINDOW, MPI_Win)
MAKES_WINDOW(Win_create_dynamic, (MPI_Info info, MPI_Comm comm), (info, comm))
// clang-format on

/*
 * Between a target and each origin there are two meetings. The target's MPI_Win_post ends the wait
 * of the origin's MPI_Win_start or MPI_Win_complete, and that of the origin ends MPI_Win_wait.
 */

static void list_members(struct partners *partners, MPI_Group group)
{
	int size = 0;
	PMPI_Group_size(group, &size);
	partners->count = 0;
	for (int i = 0; i < size && partners->count < PARTNERS_MAX; i++)
		partners_add(partners, rank_in_world(group, i));
}

/** List the meetings on one channel with each of `partners`: as arrivals, or as what it awaits. */
static void put_meetings(struct zone *zone, const struct comm *window,
			 const struct partners *partners, enum direction direction, int tag,
			 int step)
{
	struct id_list list;
	list.size = 0;
	for (int i = 0; i < partners->count; i++)
		list_add(&list, channel_next(window, direction, partners->ranks[i], tag, step));
	put_list(&zone->fields, direction == SENDING ? FIELD_MPI_ARRIVALS : FIELD_MPI_COLLECTIVES,
		 &list);
}

enum epoch_step { POSTED, STARTED, COMPLETED, WAITED };

static int end_step(struct zone *zone, int result, MPI_Win handle, enum epoch_step step,
		    MPI_Group group)
{
	world_lock();
	struct comm *window =
		result == MPI_SUCCESS ? object_find(OBJECT_WINDOW, HANDLE_KEY(handle)) : NULL;
	if (window && step == POSTED) {
		list_members(&window->origins, group);
		put_meetings(zone, window, &window->origins, SENDING, TAG_EXPOSED, 1);
	} else if (window && step == STARTED) {
		list_members(&window->targets, group);
		put_meetings(zone, window, &window->targets, RECEIVING, TAG_EXPOSED, 0);
	} else if (window && step == COMPLETED) {
		put_meetings(zone, window, &window->targets, RECEIVING, TAG_EXPOSED, 1);
		put_meetings(zone, window, &window->targets, SENDING, TAG_ACCESSED, 1);
	} else if (window) {
		put_meetings(zone, window, &window->origins, RECEIVING, TAG_ACCESSED, 1);
	}
	world_unlock();
	return zone_close(zone, result);
}

WRAP(Win_post, MPI_Group group, int promises, MPI_Win window)
{
	struct zone zone;
	zone_open(&zone, call);
	return end_step(&zone, NEXT(Win_post)(group, promises, window), window, POSTED, group);
}

WRAP(Win_start, MPI_Group group, int promises, MPI_Win window)
{
	struct zone zone;
	zone_open(&zone, call);
	return end_step(&zone, NEXT(Win_start)(group, promises, window), window, STARTED, group);
}

WRAP(Win_complete, MPI_Win window)
{
	struct zone zone;
	zone_open(&zone, call);
	return end_step(&zone, NEXT(Win_complete)(window), window, COMPLETED, MPI_GROUP_NULL);
}

WRAP(Win_wait, MPI_Win window)
{
	struct zone zone;
	zone_open(&zone, call);
	return end_step(&zone, NEXT(Win_wait)(window), window, WAITED, MPI_GROUP_NULL);
}

WRAP(Win_test, MPI_Win window, int *done)
{
	struct zone zone;
	int64_t began = poll_begin();
	int result = NEXT(Win_test)(window, done);
	if (result != MPI_SUCCESS || !*done) {
		poll_failed(began);
		return result;
	}
	zone_open(&zone, call);
	return end_step(&zone, result, window, WAITED, MPI_GROUP_NULL);
}
