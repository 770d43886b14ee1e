#include "mpi/agent/calls/clock_offsets.h"

#include "mpi/agent/calls/roll_call.h"
#include "util/nomalloc/map.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#define FAN_OUT 32
#define NAP_NS 100000
#define SPIN_NS 30000

// Trips go on until one is good enough, within these limits.
#define TRIPS_MIN 50
#define TRIPS_ON_ONE_CLOCK 8
#define TRIP_GOOD_NS 40000
#define TRIPS_MAX 2000
#define TRIPS_MAX_NS (500 * NS_PER_MS)

enum tag { TAG_TURN, TAG_ASK, TAG_ANSWER };

static struct {
	bool linked;
	MPI_Comm comm;
	int parent;
	bool shares_clock; // With the parent, as far as the kernel says.
	struct buffer children; // int
} tree;

/** False at the deadline. Those who only wait their turn nap, to leave the cores to the others. */
static bool await(MPI_Request *request, bool naps, int64_t patience_ns)
{
	int64_t start = lvr_monotonic_ns();
	for (int done = 0; PMPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS;) {
		if (done)
			return true;
		int64_t waited = lvr_monotonic_ns() - start;
		if (waited > patience_ns)
			break;
		if (waited > SPIN_NS && naps)
			lvr_sleep(NAP_NS);
		else if (waited > SPIN_NS)
			sched_yield();
	}
	return false;
}

static void receive(void *data, int size, int from, enum tag tag)
{
	MPI_Request request;
	PMPI_Irecv(data, size, MPI_BYTE, from, (int)tag, tree.comm, &request);
	await(&request, tag == TAG_TURN, INT64_MAX);
}

static void gather(void)
{
	MPI_Request request;
	if (PMPI_Ibarrier(tree.comm, &request) == MPI_SUCCESS)
		await(&request, true, INT64_MAX);
}

/** `leaders` has room for every rank. */
static bool plant(const uint64_t *clocks, int *leaders)
{
	struct first {
		uint64_t clock;
		int rank;
	};
	struct map firsts = { 0 };
	int count = 0;
	bool whole = true;
	for (int rank = 0; rank < world.size && whole; rank++) {
		struct first *first = MAP_ADD(&firsts, struct first, clocks[rank]);
		if (!first) {
			whole = false;
			break;
		}
		bool leads = (int)firsts.count > count;
		int parent = !leads ? first->rank : count ? leaders[(count - 1) / FAN_OUT] : -1;
		if (leads) {
			first->rank = rank;
			leaders[count++] = rank;
		}
		if (rank == world.rank) {
			tree.parent = parent;
			tree.shares_clock = !leads;
		}
		whole = parent != world.rank || BUFFER_PUSH(&tree.children, rank);
	}
	lvr_map_deinit(&firsts);
	return whole;
}

static bool all_have(bool own)
{
	int mine = own, all = 0;
	PMPI_Allreduce(&mine, &all, 1, MPI_INT, MPI_LAND, tree.comm);
	return all;
}

static bool link_ranks(void)
{
	if (!roll_call(&tree.comm))
		return false;
	world.run = hash_three((uint64_t)lvr_monotonic_ns(), (uint64_t)getpid(), 0);
	PMPI_Bcast(&world.run, 1, MPI_UINT64_T, 0, tree.comm);

	const char *given = getenv(RANK_CLOCK_VARIABLE);
	uint64_t clock = given ? strtoull(given, NULL, 16) : 0;
	clock = clock ? clock : (uint64_t)world.rank + 1;
	struct buffer room = { 0 };
	size_t size = (size_t)world.size;
	bool linked = all_have(lvr_buffer_resize(&room, size * (sizeof(uint64_t) + sizeof(int))));
	if (linked) {
		uint64_t *clocks = BUFFER_ITEMS(&room, uint64_t);
		PMPI_Allgather(&clock, 1, MPI_UINT64_T, clocks, 1, MPI_UINT64_T, tree.comm);
		linked = all_have(plant(clocks, (int *)(clocks + size)));
	}
	lvr_buffer_deinit(&room);
	return linked;
}

static void ask_parent(struct rank_reading *reading)
{
	struct rank_reading parent;
	receive(&parent, sizeof(parent), tree.parent, TAG_TURN);
	int64_t start = lvr_monotonic_ns(), best = INT64_MAX, parent_time = 0;
	bool same = tree.shares_clock;
	for (int trips = 1, more = 1;; trips++) {
		int64_t answer, sent = lvr_monotonic_ns();
		PMPI_Send(&more, sizeof(more), MPI_BYTE, tree.parent, TAG_ASK, tree.comm);
		if (!more)
			break;
		receive(&answer, sizeof(answer), tree.parent, TAG_ANSWER);
		int64_t back = lvr_monotonic_ns();
		same &= sent <= answer && answer <= back;
		if (back - sent < best) {
			best = back - sent;
			parent_time = answer;
			reading->at_ns = sent + best / 2;
		}
		more = same ? trips < TRIPS_ON_ONE_CLOCK :
			      (trips < TRIPS_MIN || best > TRIP_GOOD_NS) && trips < TRIPS_MAX &&
				       (trips < 3 || back - start < TRIPS_MAX_NS);
	}
	if (same) {
		reading->at_ns = parent.at_ns;
		reading->offset_ns = parent.offset_ns;
		reading->error_ns = parent.error_ns;
		return;
	}
	reading->offset_ns = parent_time - reading->at_ns + parent.offset_ns;
	reading->error_ns = best / 2 + 1 + parent.error_ns;
	if (parent.error_ns)
		reading->error_ns +=
			(int64_t)(RANK_DRIFT_ASSUMED * (double)(parent_time - parent.at_ns));
}

static void answer_child(int child, const struct rank_reading *reading)
{
	PMPI_Send(reading, sizeof(*reading), MPI_BYTE, child, TAG_TURN, tree.comm);
	for (;;) {
		int more = 0;
		receive(&more, sizeof(more), child, TAG_ASK);
		if (!more)
			return;
		int64_t now = lvr_monotonic_ns();
		PMPI_Send(&now, sizeof(now), MPI_BYTE, child, TAG_ANSWER, tree.comm);
	}
}

static struct rank_reading measure(void)
{
	struct rank_reading reading = {
		.run = world.run,
		.at_ns = lvr_monotonic_ns(),
		.error_ns = tree.linked || world.size == 1 ? 0 : RANK_UNMEASURED,
		.rank = (uint32_t)world.rank,
		.size = (uint32_t)world.size,
	};
	if (!tree.linked)
		return reading;
	if (world.rank)
		ask_parent(&reading);
	for (size_t i = 0; i < BUFFER_COUNT(&tree.children, int); i++)
		answer_child(BUFFER_ITEMS(&tree.children, int)[i], &reading);
	gather();
	return reading;
}

static uint64_t begin_zone(void)
{
	return lever_private_begin(lever_private_label("lever: measuring clocks", "lever", NULL));
}

struct rank_reading clocks_start(void)
{
	uint64_t zone = begin_zone();
	tree.linked = world.size > 1 && link_ranks();
	struct rank_reading reading = measure();
	// The naps would have ranks start apart, which would then look like the program's doing.
	if (tree.linked)
		PMPI_Barrier(tree.comm);
	lever_private_end(zone, 0, NULL);
	return reading;
}

struct rank_reading clocks_end(void)
{
	if (tree.linked)
		gather();
	uint64_t zone = begin_zone();
	struct rank_reading reading = measure();
	if (tree.linked)
		PMPI_Comm_free(&tree.comm);
	lvr_buffer_deinit(&tree.children);
	lever_private_end(zone, 0, NULL);
	return reading;
}
