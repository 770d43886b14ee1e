#include "mpi/agent/calls/collectives.h"

#include <stdio.h>

/** It needs the world's lock. */
static void number(struct collective *collective, struct comm *comm)
{
	collective->comm = comm;
	collective->id = comm ? hash_three(comm->id, comm->collectives++, 1) : 0;
	collective->request = NULL;
	collective->persistent = false;
}

void collective_begin(struct collective *collective, const struct call *call, MPI_Comm handle)
{
	zone_open(&collective->zone, call);
	collective->handle = handle;
	world_lock();
	number(collective, comm_find(handle));
	world_unlock();
}

void collective_begin_on(struct collective *collective, const struct call *call,
			 enum object_kind kind, uint64_t handle)
{
	zone_open(&collective->zone, call);
	world_lock();
	number(collective, object_find(kind, handle));
	world_unlock();
}

void collective_put_partners(struct collective *collective, const struct partners *partners,
			     bool maybe_all)
{
	char text[PARTNERS_MAX * sizeof(" 2147483647") + sizeof(EVERY_PARTNER)];
	bool too_many = partners->count > PARTNERS_MAX;
	int size = snprintf(text, sizeof(text), "%s", maybe_all || too_many ? EVERY_PARTNER : "");
	for (int i = 0; i < partners->count && !too_many; i++)
		size += snprintf(text + size, sizeof(text) - (size_t)size, &" %d"[!size],
				 partners -> ranks[i]);
	fields_put_text(&collective->zone.fields, FIELD_MPI_PARTNERS,
			(struct str){ text, (size_t)size });
}

static void add_neighbours(struct comm *comm, const int *ranks, int count)
{
	for (int i = 0; i < count; i++)
		partners_add(&comm->neighbours, comm_peer(comm, ranks[i]));
}

/** Both those that it receives from and those that it sends to, as a send may wait too. */
static void find_neighbours(struct comm *comm, MPI_Comm handle)
{
	int topology = MPI_UNDEFINED, count = 0, out_count = 0, weighted;
	int ranks[PARTNERS_MAX], out_ranks[PARTNERS_MAX];
	int weights[PARTNERS_MAX], out_weights[PARTNERS_MAX];
	comm->knows_neighbours = true;
	PMPI_Topo_test(handle, &topology);
	if (topology == MPI_CART) {
		PMPI_Cartdim_get(handle, &count);
		for (int dimension = 0; dimension < count; dimension++) {
			PMPI_Cart_shift(handle, dimension, 1, &ranks[0], &ranks[1]);
			add_neighbours(comm, ranks, 2);
		}
		return;
	}
	if (topology == MPI_GRAPH)
		PMPI_Graph_neighbors_count(handle, comm->rank, &count);
	else if (topology == MPI_DIST_GRAPH)
		PMPI_Dist_graph_neighbors_count(handle, &count, &out_count, &weighted);
	if (count > PARTNERS_MAX || out_count > PARTNERS_MAX) {
		comm->neighbours.count = PARTNERS_MAX + 1;
		return;
	}
	if (topology == MPI_GRAPH)
		PMPI_Graph_neighbors(handle, comm->rank, count, ranks);
	else if (topology == MPI_DIST_GRAPH)
		PMPI_Dist_graph_neighbors(handle, count, ranks, weights, out_count, out_ranks,
					  out_weights);
	add_neighbours(comm, ranks, count);
	add_neighbours(comm, out_ranks, out_count);
}

int collective_end(struct collective *collective, int result, enum shape shape, int root,
		   int64_t bytes)
{
	struct fields *fields = &collective->zone.fields;
	struct comm *comm = collective->comm;
	if (result != MPI_SUCCESS || !comm)
		return zone_close(&collective->zone, result);

	bool rooted = shape == ROOT_TO_ALL || shape == ALL_TO_ROOT;
	bool is_root = rooted && root == (comm->inter ? MPI_ROOT : comm->rank);
	bool idle = (rooted && root == MPI_PROC_NULL) || (comm->size == 1 && !comm->inter);
	bool waits = !idle && (!rooted || is_root == (shape == ALL_TO_ROOT));
	bool needed = !idle && (!rooted || !waits), persistent = collective->persistent;
	uint64_t id = collective->id & (persistent ? ~PERSISTENT_STARTS_MASK : ~0ull);
	world_lock();
	int peer = !rooted ? NO_PEER : is_root ? world.rank : comm_peer(comm, root);
	if (collective->request && (waits || persistent))
		request_add((struct request){ .kind = REQUEST_COLLECTIVE,
					      .handle = *collective->request,
					      .comm = comm,
					      .bytes = GREATER(bytes, 0),
					      .id = id,
					      .persistent = persistent,
					      .active = !persistent,
					      .waits = waits,
					      .needed = needed });
	if (shape == NEIGHBOURS && !comm->knows_neighbours)
		find_neighbours(comm, collective->handle);
	world_unlock();

	if (bytes >= 0 && !persistent)
		fields_put(fields, FIELD_BYTES, bytes);
	if (peer != NO_PEER)
		fields_put(fields, FIELD_MPI_PEER, peer);
	if (shape == ALL_TO_ALL || rooted)
		fields_put(fields, FIELD_MPI_RANKS, comm->size);
	if (shape == LOWER_TO_HIGHER)
		fields_put(fields, FIELD_MPI_ORDER, comm->rank + 1);
	if (shape == NEIGHBOURS)
		collective_put_partners(collective, &comm->neighbours, false);
	fields_put_hex(fields, FIELD_MPI_COLLECTIVE, id);
	if (waits && !collective->request)
		fields_put(fields, FIELD_BLOCKING, 1);
	if (needed && !persistent)
		fields_put(fields, FIELD_MPI_NEEDED, 1);
	return zone_close(&collective->zone, result);
}

int collective_end_making(struct collective *collective, int result, enum object_kind kind,
			  uint64_t made)
{
	world_lock();
	if (result == MPI_SUCCESS && collective->comm)
		object_add(kind, made, hash_three(collective->id, kind, 2), collective->handle);
	world_unlock();
	return collective_end(collective, result, SOME_TO_SOME, NO_ROOT, NO_BYTES);
}

void collective_begin_last(struct collective *collective, const struct call *call,
			   enum object_kind kind, uint64_t handle)
{
	collective_begin_on(collective, call, kind, handle);
	world_lock();
	if (collective->comm) {
		collective->comm->users++;
		object_remove(kind, handle);
	}
	world_unlock();
}

int collective_end_last(struct collective *collective, int result)
{
	result = collective_end(collective, result, SOME_TO_SOME, NO_ROOT, NO_BYTES);
	world_lock();
	if (collective->comm)
		comm_release(collective->comm);
	world_unlock();
	return result;
}

WRAP(Barrier, MPI_Comm comm)
{
	struct collective collective;
	collective_begin(&collective, call, comm);
	return collective_end(&collective, NEXT(Barrier)(comm), ALL_TO_ALL, NO_ROOT, 0);
}

WRAP(Ibarrier, MPI_Comm comm, MPI_Request *request)
{
	struct collective collective;
	collective_begin(&collective, call, comm);
	collective.request = request;
	return collective_end(&collective, NEXT(Ibarrier)(comm, request), ALL_TO_ALL, NO_ROOT, 0);
}

#if LEVER_MPI_4
WRAP(Barrier_init, MPI_Comm comm, MPI_Info hints, MPI_Request *request)
{
	struct collective collective;
	collective_begin(&collective, call, comm);
	collective.request = request;
	collective.persistent = true;
	return collective_end(&collective, NEXT(Barrier_init)(comm, hints, request), ALL_TO_ALL,
			      NO_ROOT, 0);
}
#endif
