/*
 * Keeps every message from arriving before it was sent, however well the clocks were measured. A
 * receive that is too early is shifted to the time of its send. Later events on its rank are
 * shifted too, by an amount that shrinks by 1% of the time that passes. That may shift sends, and
 * so other ranks in turn. This is the "controlled logical clock" of the literature.
 */
#include "import/mpi/trace.h"

#include "format/rank.h"
#include "util/nomalloc/map.h"
#include "util/nomalloc/sort.h"
#include "util/units.h"

#define CATCH_UP 100 // A shift shrinks by 1 ns for this many that pass.
#define NOBODY UINT32_MAX

/** A send or a receive. */
struct endpoint {
	uint64_t flow;
	int64_t time; // Shifted, once step() has passed it.
	uint32_t rank;
	uint32_t out : 1, passed : 1;
	size_t partner; // For a receive: the index of its send plus 1, or 0.
};

/** How far one rank has been gone through. */
struct lane {
	size_t next, end; // Its endpoints.
	struct time_shifts *shifts; // Those of its part of the job.
	uint32_t awaits; // The rank whose send it is held up by.
};

struct order {
	struct sink sink;
	const struct catalog *catalog;
	uint32_t category, rank;
	bool in_call;
	VECTOR(struct endpoint) endpoints;
	struct lane *lanes; // By rank.
	uint64_t shifted; // How many messages had to be,
	int64_t longest_ns; // and by how much at most.
};

static int64_t shifted(const struct time_shift *shift, int64_t time)
{
	int64_t ns = GREATER(shift->ns - (time - shift->at) / CATCH_UP, 0);
	return ns > TIME_MAX - time ? TIME_MAX : time + ns;
}

int64_t time_shifts_apply(const struct time_shifts *shifts, int64_t time)
{
	size_t count = COUNT_LEADING(i, shifts->count, shifts->items[i].at <= time);
	return count ? shifted(&shifts->items[count - 1], time) : time;
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct order *order = CONTAINER_OF(sink, struct order, sink);
	(void)track;
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN &&
		    catalog_site(order->catalog, event->site)->category == order->category)
			order->in_call = true;
		else if (event->kind == EVENT_END &&
			 catalog_site(order->catalog, event->site)->category == order->category)
			order->in_call = false;
		else if (order->in_call &&
			 (event->kind == EVENT_FLOW_OUT || event->kind == EVENT_FLOW_IN))
			VECTOR_PUSH(&order->endpoints,
				    (struct endpoint){ .flow = event->flow,
						       .time = event->time,
						       .rank = order->rank,
						       .out = event->kind == EVENT_FLOW_OUT });
	}
}

static int by_rank_and_time(const void *left, const void *right)
{
	const struct endpoint *a = left, *b = right;
	if (a->rank != b->rank)
		return COMPARE(a->rank, b->rank);
	// A shift moves everything at its time, so take receives before sends at the same time.
	return a->time != b->time ? COMPARE(a->time, b->time) : (int)a->out - (int)b->out;
}

static void find_partners(struct order *order)
{
	struct endpoint *endpoints = order->endpoints.items;
	struct send {
		uint64_t flow;
		size_t endpoint; // Plus 1.
	};
	CLEANUP(lvr_map_deinit) struct map sends = { 0 };
	for (size_t i = 0; i < order->endpoints.count; i++) {
		if (!endpoints[i].out)
			continue;
		struct send *send = MAP_ADD(&sends, struct send, endpoints[i].flow);
		must(send);
		send->endpoint = i + 1;
	}
	for (size_t i = 0; i < order->endpoints.count; i++) {
		const struct send *send =
			endpoints[i].out ? NULL : MAP_FIND(&sends, struct send, endpoints[i].flow);
		if (send)
			endpoints[i].partner = send->endpoint;
	}
}

static int64_t time_on(const struct lane *lane, int64_t time)
{
	return lane->shifts->count ? shifted(&VECTOR_LAST(lane->shifts), time) : time;
}

/** Pass one endpoint. Returns the rank that has to go on first, or NOBODY. */
static uint32_t step(struct order *order, struct lane *lane)
{
	struct endpoint *endpoint = &order->endpoints.items[lane->next];
	const struct endpoint *send =
		endpoint->partner ? &order->endpoints.items[endpoint->partner - 1] : NULL;
	if (send && !send->passed && order->lanes[send->rank].awaits == NOBODY &&
	    send->rank != endpoint->rank)
		return send->rank;

	// If the send has not been passed, ranks await each other in a cycle. That means that their
	// messages were paired wrongly, so the receive is left where it is.
	if (send && send->passed && send->time > time_on(lane, endpoint->time)) {
		struct time_shift shift = { endpoint->time, send->time - endpoint->time };
		VECTOR_PUSH(lane->shifts, shift);
		order->shifted++;
		order->longest_ns = GREATER(order->longest_ns, shift.ns);
	}
	endpoint->time = time_on(lane, endpoint->time);
	endpoint->passed = true;
	lane->next++;
	return NOBODY;
}

static void solve(struct order *order, struct job_part *parts, size_t ranks)
{
	VECTOR_SORT(&order->endpoints, by_rank_and_time);
	const struct endpoint *endpoints = order->endpoints.items;
	find_partners(order);
	for (size_t rank = 0, i = 0; rank < ranks; rank++) {
		order->lanes[rank] =
			(struct lane){ .next = i, .shifts = &parts[rank].shifts, .awaits = NOBODY };
		while (i < order->endpoints.count && endpoints[i].rank == rank)
			i++;
		order->lanes[rank].end = i;
	}

	// Each rank on the stack runs only as far as the send that the one below it awaits.
	struct goal {
		uint32_t rank;
		size_t until;
	} *stack = allocate(ranks + 1, sizeof(*stack));
	for (uint32_t rank = 0; rank < ranks; rank++) {
		size_t depth = 0;
		stack[depth++] = (struct goal){ rank, order->lanes[rank].end };
		while (depth) {
			struct lane *lane = &order->lanes[stack[depth - 1].rank];
			lane->awaits = NOBODY;
			if (lane->next >= stack[depth - 1].until) {
				depth--;
				continue;
			}
			lane->awaits = step(order, lane);
			if (lane->awaits != NOBODY)
				stack[depth++] = (struct goal){ lane->awaits,
								endpoints[lane->next].partner };
		}
	}
	free(stack);
}

struct error *job_trace_order(struct job_trace *job)
{
	struct job_part *parts = job->parts.items;
	AUTO_FREE struct lane *lanes = allocate(job->parts.count, sizeof(*lanes));
	struct order order = {
		.sink.take = take,
		.catalog = job->catalog,
		.category = lvr_intern_find(&job->catalog->strings, STR(MPI_CATEGORY)),
		.lanes = lanes,
	};
	struct error *err = NULL;
	for (; order.rank < job->parts.count && !err; order.rank++) {
		struct job_part *part = &parts[order.rank];
		err = trace_error(part->file, part->source.replay(&part->source, &order.sink));
	}
	solve(&order, parts, job->parts.count);
	free(order.endpoints.items);

	for (size_t i = 0; i < job->parts.count; i++) {
		int64_t end = time_shifts_apply(&parts[i].shifts, parts[i].source.end);
		if (parts[i].shifts.count)
			job->source.end = GREATER(job->source.end, end);
	}
	if (order.shifted)
		strings_add(&job->trace.warnings,
			    "%s message%s seemed to arrive before being sent, as the clocks "
			    "are not exact; events were put off by up to %s",
			    show_count((int64_t)order.shifted).text, plural(order.shifted),
			    show_ns(order.longest_ns).text);
	return err;
}
