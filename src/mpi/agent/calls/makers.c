/* The calls that make and free communicators. */
#include "mpi/agent/calls/collectives.h"

/** A new communicator is named after the collective that made it. */
static void adopt(int result, const MPI_Comm *made, uint64_t id, bool may_split)
{
	if (result != MPI_SUCCESS || *made == MPI_COMM_NULL || !id)
		return;
	world_lock();
	comm_add(*made, hash_three(id, may_split ? comm_part(*made) : 0, 2));
	world_unlock();
}

#define MAKER(name, parameters, arguments)                                                 \
	WRAP_LIST(name, MPI_Comm comm, UNPACK parameters)                                  \
	{                                                                                  \
		struct collective collective;                                              \
		collective_begin(&collective, call, comm);                                 \
		int result = NEXT(name)(comm, UNPACK arguments);                           \
		adopt(result, made, collective.id, true);                                  \
		return collective_end(&collective, result, ALL_TO_ALL, NO_ROOT, NO_BYTES); \
	}

// clang-format off
MAKER(Comm_dup, (MPI_Comm *made), (made))
MAKER(Comm_dup_with_info, (MPI_Info info, MPI_Comm *made), (info, made))
MAKER(Comm_split, (int colour, int key, MPI_Comm *made), (colour, key, made))
MAKER(Comm_split_type, (int type, int key, MPI_Info info, MPI_Comm *made), (type, key, info, made))
MAKER(Comm_create, (MPI_Group group, MPI_Comm *made), (group, made))
MAKER(Cart_create, (int count, const int sizes[], const int periodic[], int reorder, MPI_Comm *made),
      (count, sizes, periodic, reorder, made))
MAKER(Cart_sub, (const int kept[], MPI_Comm *made), (kept, made))
MAKER(Graph_create, (int count, const int index[], const int edges[], int reorder, MPI_Comm *made),
      (count, index, edges, reorder, made))
MAKER(Dist_graph_create,
      (int count, const int nodes[], const int degrees[], const int targets[], const int weights[],
       MPI_Info info, int reorder, MPI_Comm *made),
      (count, nodes, degrees, targets, weights, info, reorder, made))
MAKER(Dist_graph_create_adjacent,
      (int ins, const int sources[], const int in_weights[], int outs, const int targets[],
       const int out_weights[], MPI_Info info, int reorder, MPI_Comm *made),
      (ins, sources, in_weights, outs, targets, out_weights, info, reorder, made))
MAKER(Intercomm_merge, (int high, MPI_Comm *made), (high, made))
// clang-format on

#define IMMEDIATE_MAKER(name, parameters, arguments)                                       \
	WRAP_LIST(name, UNPACK parameters, MPI_Comm *made, MPI_Request *request)           \
	{                                                                                  \
		struct collective collective;                                              \
		collective_begin(&collective, call, comm);                                 \
		collective.request = request;                                              \
		int result = NEXT(name)(UNPACK arguments, made, request);                  \
		adopt(result, made, collective.id, false);                                 \
		return collective_end(&collective, result, ALL_TO_ALL, NO_ROOT, NO_BYTES); \
	}

/** Where those who take part share no parent, the call is the new communicator's first collective.
 */
static int end_parentless(struct zone *zone, int result, const MPI_Comm *made)
{
	world_lock();
	const struct comm *comm = result == MPI_SUCCESS && *made != MPI_COMM_NULL && world.running ?
					  comm_add(*made, 0) :
					  NULL;
	if (comm) {
		fields_put_hex(&zone->fields, FIELD_MPI_COLLECTIVE, hash_three(comm->id, 0, 5));
		fields_put(&zone->fields, FIELD_BLOCKING, 1);
		fields_put(&zone->fields, FIELD_MPI_NEEDED, 1);
	}
	world_unlock();
	return zone_close(zone, result);
}

#define PARENTLESS_MAKER(name, parameters, arguments)                                   \
	WRAP_LIST(name, UNPACK parameters, MPI_Comm *made)                              \
	{                                                                               \
		struct zone zone;                                                       \
		zone_open(&zone, call);                                                 \
		return end_parentless(&zone, NEXT(name)(UNPACK arguments, made), made); \
	}

/** A collective that leaves no communicator within the job to be named. */
#define ON_COMM(name, parameters, arguments)                                                   \
	WRAP_LIST(name, UNPACK parameters)                                                     \
	{                                                                                      \
		struct collective collective;                                                  \
		collective_begin(&collective, call, comm);                                     \
		return collective_end(&collective, NEXT(name)(UNPACK arguments), SOME_TO_SOME, \
				      NO_ROOT, NO_BYTES);                                      \
	}

// clang-format off
IMMEDIATE_MAKER(Comm_idup, (MPI_Comm comm), (comm))
PARENTLESS_MAKER(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag), (comm, group, tag))
PARENTLESS_MAKER(Intercomm_create,
		 (MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag),
		 (comm, leader, bridge, remote_leader, tag))
PARENTLESS_MAKER(Comm_accept, (const char *port, MPI_Info info, int root, MPI_Comm comm),
		 (port, info, root, comm))
PARENTLESS_MAKER(Comm_connect, (const char *port, MPI_Info info, int root, MPI_Comm comm),
		 (port, info, root, comm))
PARENTLESS_MAKER(Comm_join, (int fd), (fd))
ON_COMM(Comm_set_info, (MPI_Comm comm, MPI_Info info), (comm, info))
ON_COMM(Comm_spawn,
	(const char *command, char *words[], int most, MPI_Info info, int root, MPI_Comm comm,
	 MPI_Comm *made, int errors[]),
	(command, words, most, info, root, comm, made, errors))
ON_COMM(Comm_spawn_multiple,
	(int count, char *commands[], char **words[], const int most[], const MPI_Info infos[],
	 int root, MPI_Comm comm, MPI_Comm *made, int errors[]),
	(count, commands, words, most, infos, root, comm, made, errors))
PLAIN_CALL(Lookup_name, (const char *service, MPI_Info info, char *port), (service, info, port))

#if LEVER_MPI_4
IMMEDIATE_MAKER(Comm_idup_with_info, (MPI_Comm comm, MPI_Info info), (comm, info))
PARENTLESS_MAKER(Comm_create_from_group,
		 (MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler),
		 (group, tag, info, handler))
PARENTLESS_MAKER(Intercomm_create_from_groups,
		 (MPI_Group group, int leader, MPI_Group remote, int remote_leader, const char *tag,
		  MPI_Info info, MPI_Errhandler handler),
		 (group, leader, remote, remote_leader, tag, info, handler))
#endif
// clang-format on

WRAP(Comm_free, MPI_Comm *comm)
{
	world_lock();
	if (comm && world.running && *comm != MPI_COMM_WORLD)
		object_remove(OBJECT_COMM, HANDLE_KEY(*comm));
	world_unlock();
	return NEXT(Comm_free)(comm);
}

WRAP(Comm_disconnect, MPI_Comm *comm)
{
	struct collective collective;
	world_lock();
	bool is_known = comm && *comm != MPI_COMM_WORLD && comm_find(*comm);
	world_unlock();
	collective_begin_last(&collective, call, OBJECT_COMM, is_known ? HANDLE_KEY(*comm) : 0);
	return collective_end_last(&collective, NEXT(Comm_disconnect)(comm));
}
