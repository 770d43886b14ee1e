/* The collectives that move data. */
#include "mpi/agent/calls/collectives.h"

#include "mpi/agent/calls/counted/forms.h"

static int64_t sum_of(const count_t *counts, int count)
{
	int64_t sum = 0;
	for (int i = 0; i < count; i++)
		sum += counts[i];
	return sum;
}

static int64_t bytes_of_each(const count_t *counts, const MPI_Datatype *types, int count)
{
	int64_t sum = 0;
	for (int i = 0; i < count; i++)
		sum += bytes_of(counts[i], types[i]);
	return sum;
}

/** The ranks with which this one has anything to exchange. */
static void put_partners(struct collective *collective, const count_t *in, const count_t *out)
{
	struct partners partners;
	partners.count = 0;
	world_lock();
	for (int i = 0; i < collective->comm->peer_count && partners.count <= PARTNERS_MAX; i++) {
		if (in[i] || out[i])
			partners_add(&partners, comm_peer(collective->comm, i));
	}
	world_unlock();
	collective_put_partners(collective, &partners, true);
}

/** `bytes` and `describe` are evaluated after a call that succeeded, and may use `info`. */
#define ONE_FORM(name, handle, is_persistent, shape, root, bytes, describe, parameters, arguments) \
	WRAP_COUNTED(name, UNPACK parameters)                                                      \
	{                                                                                          \
		struct collective collective;                                                      \
		collective_begin(&collective, call, comm);                                         \
		collective.request = (handle);                                                     \
		collective.persistent = (is_persistent);                                           \
		int result = NEXT_COUNTED(name)(UNPACK arguments);                                 \
		const struct comm *info = result == MPI_SUCCESS ? collective.comm : NULL;          \
		if (info)                                                                          \
			(describe);                                                                \
		return collective_end(&collective, result, shape, root, info ? (bytes) : 0);       \
	}

#if LEVER_MPI_4
#define PERSISTENT_FORM ONE_FORM
#else
#define PERSISTENT_FORM(...)
#endif

// clang-format off
#define ALL_FORMS(blocking, immediate, shape, root, bytes, describe, parameters, arguments) \
	ONE_FORM(blocking, NULL, false, shape, root, bytes, describe, parameters, arguments) \
	ONE_FORM(immediate, request, false, shape, root, bytes, describe, \
		 (UNPACK parameters, MPI_Request *request), (UNPACK arguments, request)) \
	PERSISTENT_FORM(blocking##_init, request, true, shape, root, bytes, describe, \
			(UNPACK parameters, MPI_Info hints, MPI_Request *request), \
			(UNPACK arguments, hints, request))

#define COLLECTIVES(blocking, immediate, shape, root, bytes, parameters, arguments) \
	ALL_FORMS(blocking, immediate, shape, root, bytes, (void)0, parameters, arguments)

#define SPARSE_COLLECTIVES(blocking, immediate, bytes, parameters, arguments) \
	ALL_FORMS(blocking, immediate, SOME_TO_SOME, NO_ROOT, bytes, \
		  put_partners(&collective, in_counts, out == MPI_IN_PLACE ? in_counts : out_counts), \
		  parameters, arguments)
// clang-format on

// Arguments that the standard ignores on some rank may hold anything there.
#define IN_ROOT_GROUP (info->inter && root < 0)
#define GIVEN(in_place) (out == MPI_IN_PLACE ? (in_place) : bytes_of(out_count, out_type))
#define TAKEN (IN_ROOT_GROUP || in == MPI_IN_PLACE ? 0 : bytes_of(in_count, in_type))

#define OUT const void *out, count_t out_count, MPI_Datatype out_type
#define OUT_EACH                                                                 \
	const void *out, const count_t out_counts[], const place_t out_places[], \
		MPI_Datatype out_type
#define IN void *in, count_t in_count, MPI_Datatype in_type
#define IN_EACH void *in, const count_t in_counts[], const place_t in_places[], MPI_Datatype in_type
#define REDUCE const void *out, void *in, count_t count, MPI_Datatype type, MPI_Op op
#define PASS_OUT out, out_count, out_type
#define PASS_OUT_EACH out, out_counts, out_places, out_type
#define PASS_IN in, in_count, in_type
#define PASS_IN_EACH in, in_counts, in_places, in_type
#define PASS_REDUCE out, in, count, type, op

// clang-format off
COLLECTIVES(Bcast, Ibcast, ROOT_TO_ALL, root, root == MPI_PROC_NULL ? 0 : bytes_of(count, type),
	    (void *data, count_t count, MPI_Datatype type, int root, MPI_Comm comm),
	    (data, count, type, root, comm))
COLLECTIVES(Reduce, Ireduce, ALL_TO_ROOT, root, IN_ROOT_GROUP ? 0 : bytes_of(count, type),
	    (REDUCE, int root, MPI_Comm comm), (PASS_REDUCE, root, comm))
COLLECTIVES(Allreduce, Iallreduce, ALL_TO_ALL, NO_ROOT, bytes_of(count, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Scan, Iscan, LOWER_TO_HIGHER, NO_ROOT, bytes_of(count, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Exscan, Iexscan, LOWER_TO_HIGHER, NO_ROOT, bytes_of(count, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Reduce_scatter_block, Ireduce_scatter_block, ALL_TO_ALL, NO_ROOT,
	    bytes_of((int64_t)count * info->size, type),
	    (REDUCE, MPI_Comm comm), (PASS_REDUCE, comm))
COLLECTIVES(Reduce_scatter, Ireduce_scatter, ALL_TO_ALL, NO_ROOT,
	    bytes_of(sum_of(counts, info->size), type),
	    (const void *out, void *in, const count_t counts[], MPI_Datatype type, MPI_Op op,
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
SPARSE_COLLECTIVES(Alltoallv, Ialltoallv,
	    out == MPI_IN_PLACE ? bytes_of(sum_of(in_counts, info->peer_count), in_type) :
				  bytes_of(sum_of(out_counts, info->peer_count), out_type),
	    (OUT_EACH, IN_EACH, MPI_Comm comm), (PASS_OUT_EACH, PASS_IN_EACH, comm))
SPARSE_COLLECTIVES(Alltoallw, Ialltoallw,
	    out == MPI_IN_PLACE ? bytes_of_each(in_counts, in_types, info->peer_count) :
				  bytes_of_each(out_counts, out_types, info->peer_count),
	    (const void *out, const count_t out_counts[], const place_t out_places[],
	     const MPI_Datatype out_types[], void *in, const count_t in_counts[],
	     const place_t in_places[], const MPI_Datatype in_types[], MPI_Comm comm),
	    (out, out_counts, out_places, out_types, in, in_counts, in_places, in_types, comm))
COLLECTIVES(Neighbor_allgather, Ineighbor_allgather, NEIGHBOURS, NO_ROOT,
	    bytes_of(out_count, out_type), (OUT, IN, MPI_Comm comm), (PASS_OUT, PASS_IN, comm))
COLLECTIVES(Neighbor_allgatherv, Ineighbor_allgatherv, NEIGHBOURS, NO_ROOT,
	    bytes_of(out_count, out_type), (OUT, IN_EACH, MPI_Comm comm),
	    (PASS_OUT, PASS_IN_EACH, comm))
COLLECTIVES(Neighbor_alltoall, Ineighbor_alltoall, NEIGHBOURS, NO_ROOT, NO_BYTES,
	    (OUT, IN, MPI_Comm comm), (PASS_OUT, PASS_IN, comm))
COLLECTIVES(Neighbor_alltoallv, Ineighbor_alltoallv, NEIGHBOURS, NO_ROOT, NO_BYTES,
	    (OUT_EACH, IN_EACH, MPI_Comm comm), (PASS_OUT_EACH, PASS_IN_EACH, comm))
COLLECTIVES(Neighbor_alltoallw, Ineighbor_alltoallw, NEIGHBOURS, NO_ROOT, NO_BYTES,
	    (const void *out, const count_t out_counts[], const MPI_Aint out_places[],
	     const MPI_Datatype out_types[], void *in, const count_t in_counts[],
	     const MPI_Aint in_places[], const MPI_Datatype in_types[], MPI_Comm comm),
	    (out, out_counts, out_places, out_types, in, in_counts, in_places, in_types, comm))
// clang-format on
