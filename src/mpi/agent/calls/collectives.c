/* Collectives, among which are the calls that make communicators. */
#include "mpi/agent/calls/requests.h"

/** Who has to wait for whom. */
enum shape {
	ALL_TO_ALL,
	ROOT_TO_ALL,
	ALL_TO_ROOT,
	SOME_TO_SOME, // A rank may leave before another has come.
};

#define NO_ROOT MPI_UNDEFINED

struct collective {
	struct zone zone;
	struct comm *comm;
	uint64_t id;
};

static void begin(struct collective *collective, const struct call *call, MPI_Comm handle)
{
	zone_open(&collective->zone, call);
	world_lock();
	struct comm *comm = collective->comm = comm_find(handle);
	collective->id = comm ? hash_three(comm->id, comm->collectives++, 1) : 0;
	world_unlock();
}

/** `request` is NULL for a call that blocks, and `bytes` negative for one that moves no data. */
static int end(struct collective *collective, int result, enum shape shape, int root, int64_t bytes,
	       const MPI_Request *request)
{
	struct fields *fields = &collective->zone.fields;
	struct comm *comm = collective->comm;
	if (result != MPI_SUCCESS || !comm)
		return zone_close(&collective->zone, result);

	bool rooted = shape == ROOT_TO_ALL || shape == ALL_TO_ROOT;
	bool is_root = rooted && root == (comm->inter ? MPI_ROOT : comm->rank);
	bool idle = (rooted && root == MPI_PROC_NULL) || (comm->size == 1 && !comm->inter);
	bool waits = !idle && (!rooted || is_root == (shape == ALL_TO_ROOT));
	world_lock();
	int peer = !rooted ? NO_PEER : is_root ? world.rank : comm_peer(comm, root);
	if (request && waits)
		request_add((struct request){ .kind = REQUEST_COLLECTIVE,
					      .handle = *request,
					      .comm = comm,
					      .id = collective->id,
					      .active = true });
	world_unlock();

	if (bytes >= 0)
		fields_put(fields, FIELD_BYTES, bytes);
	if (peer != NO_PEER)
		fields_put(fields, FIELD_MPI_PEER, peer);
	if (shape != SOME_TO_SOME)
		fields_put(fields, FIELD_MPI_RANKS, comm->size);
	fields_put_hex(fields, FIELD_MPI_COLLECTIVE, collective->id);
	if (waits && !request)
		fields_put(fields, FIELD_BLOCKING, 1);
	if (!idle && (!rooted || !waits))
		fields_put(fields, FIELD_MPI_NEEDED, 1);
	return zone_close(&collective->zone, result);
}

static int64_t sum_of(const int *counts, int count)
{
	int64_t sum = 0;
	for (int i = 0; i < count; i++)
		sum += counts[i];
	return sum;
}

static int64_t bytes_of_each(const int *counts, const MPI_Datatype *types, int count)
{
	int64_t sum = 0;
	for (int i = 0; i < count; i++)
		sum += bytes_of(counts[i], types[i]);
	return sum;
}

#define UNPACK(...) __VA_ARGS__

/** Both forms of a collective. `bytes` is worked out after the call, and may use `info`. */
#define COLLECTIVES(blocking, immediate, shape, root, bytes, parameters, arguments)        \
	WRAP_LIST(blocking, UNPACK parameters)                                             \
	{                                                                                  \
		struct collective collective;                                              \
		begin(&collective, call, comm);                                            \
		int result = NEXT(blocking)(UNPACK arguments);                             \
		const struct comm *info = result == MPI_SUCCESS ? collective.comm : NULL;  \
		return end(&collective, result, shape, root, info ? (bytes) : 0, NULL);    \
	}                                                                                  \
	WRAP_LIST(immediate, UNPACK parameters, MPI_Request *request)                      \
	{                                                                                  \
		struct collective collective;                                              \
		begin(&collective, call, comm);                                            \
		int result = NEXT(immediate)(UNPACK arguments, request);                   \
		const struct comm *info = result == MPI_SUCCESS ? collective.comm : NULL;  \
		return end(&collective, result, shape, root, info ? (bytes) : 0, request); \
	}

// Arguments that the standard ignores on some rank may hold anything there.
#define IN_ROOT_GROUP (info->inter && root < 0)
#define GIVEN(in_place) (out == MPI_IN_PLACE ? (in_place) : bytes_of(out_count, out_type))
#define TAKEN (IN_ROOT_GROUP || in == MPI_IN_PLACE ? 0 : bytes_of(in_count, in_type))

#define OUT const void *out, int out_count, MPI_Datatype out_type
#define OUT_EACH \
	const void *out, const int out_counts[], const int out_places[], MPI_Datatype out_type
#define IN void *in, int in_count, MPI_Datatype in_type
#define IN_EACH void *in, const int in_counts[], const int in_places[], MPI_Datatype in_type
#define REDUCE const void *out, void *in, int count, MPI_Datatype type, MPI_Op op
#define PASS_OUT out, out_count, out_type
#define PASS_OUT_EACH out, out_counts, out_places, out_type
#define PASS_IN in, in_count, in_type
#define PASS_IN_EACH in, in_counts, in_places, in_type
#define PASS_REDUCE out, in, count, type, op

// clang-format off
COLLECTIVES(Barrier, Ibarrier, ALL_TO_ALL, NO_ROOT, 0, (MPI_Comm comm), (comm))
COLLECTIVES(Bcast, Ibcast, ROOT_TO_ALL, root, root == MPI_PROC_NULL ? 0 : bytes_of(count, type),
	    (void *data, int count, MPI_Datatype type, int root, MPI_Comm comm),
	    (data, count, type, root, comm))
COLLECTIVES(Reduce, Ireduce, ALL_TO_ROOT, root, IN_ROOT_GROUP ? 0 : bytes_of(count, type),
	    (REDUCE, int root, MPI_Comm comm), (PASS_REDUCE, root, comm))
COLLECTIVES(Allreduce, Iallreduce, ALL_TO_ALL, NO_ROOT, bytes_of(count, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Scan, Iscan, SOME_TO_SOME, NO_ROOT, bytes_of(count, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Exscan, Iexscan, SOME_TO_SOME, NO_ROOT, bytes_of(count, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Reduce_scatter_block, Ireduce_scatter_block, ALL_TO_ALL, NO_ROOT,
	    bytes_of((int64_t)count * info->size, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Reduce_scatter, Ireduce_scatter, ALL_TO_ALL, NO_ROOT,
	    bytes_of(sum_of(counts, info->size), type),
	    (const void *out, void *in, const int counts[], MPI_Datatype type, MPI_Op op,
	     MPI_Comm comm),
	    (out, in, counts, type, op, comm))
COLLECTIVES(Gather, Igather, ALL_TO_ROOT, root,
	    IN_ROOT_GROUP ? 0 : GIVEN(bytes_of(in_count, in_type)),
	    (OUT, IN, int root, MPI_Comm comm), (PASS_OUT, PASS_IN, root, comm))
COLLECTIVES(Gatherv, Igatherv, ALL_TO_ROOT, root,
	    IN_ROOT_GROUP ? 0 : GIVEN(bytes_of(in_counts[info->rank], in_type)),
	    (OUT, IN_EACH, int root, MPI_Comm comm), (PASS_OUT, PASS_IN_EACH, root, comm))
COLLECTIVES(Scatter, Iscatter, ROOT_TO_ALL, root, TAKEN,
	    (OUT, IN, int root, MPI_Comm comm), (PASS_OUT, PASS_IN, root, comm))
COLLECTIVES(Scatterv, Iscatterv, ROOT_TO_ALL, root, TAKEN,
	    (OUT_EACH, IN, int root, MPI_Comm comm), (PASS_OUT_EACH, PASS_IN, root, comm))
COLLECTIVES(Allgather, Iallgather, ALL_TO_ALL, NO_ROOT, GIVEN(bytes_of(in_count, in_type)),
	    (OUT, IN, MPI_Comm comm), (PASS_OUT, PASS_IN, comm))
COLLECTIVES(Allgatherv, Iallgatherv, ALL_TO_ALL, NO_ROOT,
	    GIVEN(bytes_of(in_counts[info->rank], in_type)),
	    (OUT, IN_EACH, MPI_Comm comm), (PASS_OUT, PASS_IN_EACH, comm))
COLLECTIVES(Alltoall, Ialltoall, ALL_TO_ALL, NO_ROOT,
	    GIVEN(bytes_of(in_count, in_type)) * info->peer_count,
	    (OUT, IN, MPI_Comm comm), (PASS_OUT, PASS_IN, comm))
COLLECTIVES(Alltoallv, Ialltoallv, SOME_TO_SOME, NO_ROOT,
	    out == MPI_IN_PLACE ? bytes_of(sum_of(in_counts, info->peer_count), in_type) :
				  bytes_of(sum_of(out_counts, info->peer_count), out_type),
	    (OUT_EACH, IN_EACH, MPI_Comm comm), (PASS_OUT_EACH, PASS_IN_EACH, comm))
COLLECTIVES(Alltoallw, Ialltoallw, SOME_TO_SOME, NO_ROOT,
	    out == MPI_IN_PLACE ? bytes_of_each(in_counts, in_types, info->peer_count) :
				  bytes_of_each(out_counts, out_types, info->peer_count),
	    (const void *out, const int out_counts[], const int out_places[],
	     const MPI_Datatype out_types[], void *in, const int in_counts[],
	     const int in_places[], const MPI_Datatype in_types[], MPI_Comm comm),
	    (out, out_counts, out_places, out_types, in, in_counts, in_places, in_types, comm))
COLLECTIVES(Neighbor_allgather, Ineighbor_allgather, SOME_TO_SOME, NO_ROOT,
	    bytes_of(out_count, out_type), (OUT, IN, MPI_Comm comm), (PASS_OUT, PASS_IN, comm))
COLLECTIVES(Neighbor_allgatherv, Ineighbor_allgatherv, SOME_TO_SOME, NO_ROOT,
	    bytes_of(out_count, out_type), (OUT, IN_EACH, MPI_Comm comm),
	    (PASS_OUT, PASS_IN_EACH, comm))
COLLECTIVES(Neighbor_alltoall, Ineighbor_alltoall, SOME_TO_SOME, NO_ROOT, -1,
	    (OUT, IN, MPI_Comm comm), (PASS_OUT, PASS_IN, comm))
COLLECTIVES(Neighbor_alltoallv, Ineighbor_alltoallv, SOME_TO_SOME, NO_ROOT, -1,
	    (OUT_EACH, IN_EACH, MPI_Comm comm), (PASS_OUT_EACH, PASS_IN_EACH, comm))
// clang-format on

/** A new communicator is named after the collective that made it; with an `id` of 0, its members.
 */
static void adopt(int result, const MPI_Comm *made, uint64_t id, bool may_split)
{
	if (result != MPI_SUCCESS || *made == MPI_COMM_NULL || !world.running)
		return;
	world_lock();
	comm_add(*made, id ? hash_three(id, may_split ? comm_part(*made) : 0, 2) : 0);
	world_unlock();
}

#define MAKER(name, parameters, arguments)                                      \
	WRAP_LIST(name, MPI_Comm comm, UNPACK parameters)                       \
	{                                                                       \
		struct collective collective;                                   \
		begin(&collective, call, comm);                                 \
		int result = NEXT(name)(comm, UNPACK arguments);                \
		adopt(result, made, collective.id, true);                       \
		return end(&collective, result, ALL_TO_ALL, NO_ROOT, -1, NULL); \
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

WRAP(Comm_idup, MPI_Comm comm, MPI_Comm *made, MPI_Request *request)
{
	struct collective collective;
	begin(&collective, call, comm);
	int result = NEXT(Comm_idup)(comm, made, request);
	if (collective.id)
		adopt(result, made, collective.id, false);
	return end(&collective, result, ALL_TO_ALL, NO_ROOT, -1, request);
}

// These two have no one parent that all who take part share.

WRAP(Comm_create_group, MPI_Comm comm, MPI_Group group, int tag, MPI_Comm *made)
{
	struct zone zone;
	zone_open(&zone, call);
	int result = NEXT(Comm_create_group)(comm, group, tag, made);
	adopt(result, made, 0, false);
	return zone_close(&zone, result);
}

WRAP(Intercomm_create, MPI_Comm comm, int leader, MPI_Comm bridge, int remote_leader, int tag,
     MPI_Comm *made)
{
	struct zone zone;
	zone_open(&zone, call);
	int result = NEXT(Intercomm_create)(comm, leader, bridge, remote_leader, tag, made);
	adopt(result, made, 0, false);
	return zone_close(&zone, result);
}

static void forget(const MPI_Comm *comm)
{
	world_lock();
	if (comm && world.running && *comm != MPI_COMM_WORLD)
		comm_remove(*comm);
	world_unlock();
}

WRAP(Comm_free, MPI_Comm *comm)
{
	forget(comm);
	return NEXT(Comm_free)(comm);
}

WRAP(Comm_disconnect, MPI_Comm *comm)
{
	forget(comm);
	return NEXT(Comm_disconnect)(comm);
}
