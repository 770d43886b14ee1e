#include "trace/nomalloc/lookahead.h"

#include "util/nomalloc/buffer.h"
#include "util/nomalloc/sort.h"

#include <errno.h>
#include <string.h>

#define NOT_KEPT UINT64_MAX

/** How a zone ends. Kept only for those that outlast their batch, in order of beginning. */
struct ending {
	int64_t time;
	uint64_t unfinished : 1;
	uint64_t args : 63; // Where in `args` they are, plus 1.
};

struct endpoint {
	uint64_t flow; // After pairing: the first edge's number.
	int64_t time;
	uint64_t order; // In the replay.
	uint32_t edges;
	bool out;
	bool in_zone;
	uint8_t rank; // At one time: flows leave, then arrive, then those that just arrived go on.
};

struct lookahead {
	struct sink survey, apply;
	struct buffer open; // For each open zone, its place in `endings`, or NOT_KEPT.
	struct buffer endings, args, endpoints;
	size_t next_ending, next_endpoint;
	bool failed;
	struct batch batch;
};

static bool survey_event(struct lookahead *ahead, const struct event *event)
{
	uint64_t place = NOT_KEPT;
	if (event->kind == EVENT_BEGIN)
		return BUFFER_PUSH(&ahead->open, place);

	if (event->kind == EVENT_END) {
		ahead->open.size -= sizeof(place);
		place = BUFFER_ITEMS(&ahead->open, uint64_t)[BUFFER_COUNT(&ahead->open, uint64_t)];
		if (place == NOT_KEPT)
			return true;
		struct ending *ending = &BUFFER_ITEMS(&ahead->endings, struct ending)[place];
		*ending = (struct ending){ event->time, event->unfinished,
					   event->args ? ahead->args.size + 1 : 0 };
		return !event->args ||
		       lvr_buffer_append(&ahead->args, event->args, strlen(event->args) + 1);
	} else if (event->kind == EVENT_FLOW_OUT || event->kind == EVENT_FLOW_IN) {
		struct endpoint endpoint = {
			.flow = event->flow,
			.time = event->time,
			.order = BUFFER_COUNT(&ahead->endpoints, struct endpoint),
			.out = event->kind == EVENT_FLOW_OUT,
			.in_zone = ahead->open.size > 0,
		};
		const struct endpoint *before =
			endpoint.order ? &BUFFER_ITEMS(&ahead->endpoints,
						       struct endpoint)[endpoint.order - 1] :
					 NULL;
		bool goes_on = before && !before->out && before->flow == endpoint.flow &&
			       before->time == endpoint.time;
		endpoint.rank = !endpoint.out ? 1 : goes_on ? 2 : 0;
		return BUFFER_PUSH(&ahead->endpoints, endpoint);
	}
	return true;
}

static void survey(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct lookahead *ahead = CONTAINER_OF(sink, struct lookahead, survey);
	(void)track;
	for (size_t i = 0; i < count && !ahead->failed; i++)
		ahead->failed = !survey_event(ahead, &events[i]);

	uint64_t *open = BUFFER_ITEMS(&ahead->open, uint64_t);
	size_t depth = BUFFER_COUNT(&ahead->open, uint64_t), first = depth;
	while (first > 0 && open[first - 1] == NOT_KEPT)
		first--;
	for (; first < depth && !ahead->failed; first++) {
		open[first] = BUFFER_COUNT(&ahead->endings, struct ending);
		struct ending unknown = { 0 };
		ahead->failed = !BUFFER_PUSH(&ahead->endings, unknown);
	}
	sink->stop = ahead->failed;
}

static int by_flow(const void *left, const void *right)
{
	const struct endpoint *a = left, *b = right;
	if (a->flow != b->flow)
		return COMPARE(a->flow, b->flow);
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->order, b->order);
}

static int by_order(const void *left, const void *right)
{
	const struct endpoint *a = left, *b = right;
	return COMPARE(a->order, b->order);
}

/** Also counts the endpoints that are left without an edge. False when out of memory. */
static bool pair_flows(struct buffer *buffer, uint64_t *ret_unlinked)
{
	if (!sort_buffer(buffer, sizeof(struct endpoint), by_flow))
		return false;
	struct endpoint *endpoints = BUFFER_ITEMS(buffer, struct endpoint), *origin = NULL;
	size_t count = BUFFER_COUNT(buffer, struct endpoint);
	uint64_t flow = 0, next_edge = 1, unlinked = 0;

	for (size_t i = 0; i < count; i++) {
		struct endpoint *endpoint = &endpoints[i];
		if (endpoint->flow != flow)
			origin = NULL;
		flow = endpoint->flow;
		endpoint->flow = next_edge;
		if (endpoint->out) {
			origin = endpoint;
		} else if (origin && origin->in_zone && endpoint->in_zone) {
			origin->edges++;
			endpoint->edges = 1;
			next_edge++;
		}
	}
	for (size_t i = 0; i < count; i++)
		unlinked += !endpoints[i].edges;
	*ret_unlinked = unlinked;
	return sort_buffer(buffer, sizeof(struct endpoint), by_order);
}

static void fill_end(struct event *begin, int64_t time, bool unfinished, const char *args)
{
	begin->end = time;
	begin->unfinished = unfinished;
	if (args) {
		begin->args = args;
		begin->args_copied = true;
	}
}

static void fill_ends(struct lookahead *ahead, struct event *events, size_t count)
{
	struct event *open[EVENT_BATCH];
	size_t depth = 0;
	for (size_t i = 0; i < count; i++) {
		if (events[i].kind == EVENT_BEGIN) {
			open[depth++] = &events[i];
		} else if (events[i].kind == EVENT_END && depth) {
			fill_end(open[--depth], events[i].time, events[i].unfinished,
				 events[i].args);
		}
	}

	ahead->failed |= ahead->next_ending + depth > BUFFER_COUNT(&ahead->endings, struct ending);
	for (size_t i = 0; i < depth && !ahead->failed; i++) {
		struct ending ending =
			BUFFER_ITEMS(&ahead->endings, struct ending)[ahead->next_ending++];
		fill_end(open[i], ending.time, ending.unfinished,
			 ending.args ? ahead->args.data + ending.args - 1 : NULL);
	}
}

static void apply(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct lookahead *ahead = CONTAINER_OF(sink, struct lookahead, apply);
	const struct endpoint *endpoints = BUFFER_ITEMS(&ahead->endpoints, struct endpoint);

	fill_ends(ahead, events, count);
	ahead->batch.track = track;
	for (size_t i = 0; i < count && !ahead->failed; i++) {
		if (events[i].kind != EVENT_FLOW_OUT && events[i].kind != EVENT_FLOW_IN) {
			batch_add(&ahead->batch, events[i]);
			continue;
		}
		ahead->failed =
			ahead->next_endpoint >= BUFFER_COUNT(&ahead->endpoints, struct endpoint);
		for (uint32_t n = 0; !ahead->failed && n < endpoints[ahead->next_endpoint].edges;
		     n++) {
			events[i].flow = endpoints[ahead->next_endpoint].flow + n;
			batch_add(&ahead->batch, events[i]);
		}
		ahead->next_endpoint++;
	}
	batch_flush(&ahead->batch);
	sink->stop = ahead->failed || ahead->batch.sink->stop;
}

int lvr_lookahead_replay(struct source *source, struct sink *sink, struct losses *losses)
{
	struct buffer state = { 0 }; // Too large for a small thread's stack.
	if (!lvr_buffer_resize(&state, sizeof(struct lookahead)))
		return ENOMEM;
	struct lookahead *ahead = BUFFER_ITEMS(&state, struct lookahead);
	ahead->survey.take = survey;
	ahead->apply.take = apply;
	ahead->batch.sink = sink;

	int error = source->replay(source, &ahead->survey);
	if (!error &&
	    (ahead->failed || !pair_flows(&ahead->endpoints, &losses->count[LOSS_UNLINKED_FLOW])))
		error = ENOMEM;
	if (!error)
		error = source->replay(source, &ahead->apply);
	// The second replay differed from the first, so the file was changed meanwhile.
	if (!error && ahead->failed)
		error = ESTALE;

	lvr_buffer_deinit(&ahead->open);
	lvr_buffer_deinit(&ahead->endings);
	lvr_buffer_deinit(&ahead->args);
	lvr_buffer_deinit(&ahead->endpoints);
	lvr_buffer_deinit(&state);
	return error;
}
