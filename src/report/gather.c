/* Lays a source's events out as a timeline. */
#include "report/timeline.h"

#include "trace/nomalloc/lookahead.h"
#include "util/number.h"

#include <math.h>

// In a flow's end until the operations are placed: the rest is the number of one.
#define IN_OPERATION 0x80000000u

/** Each has a track of its own in the source, but shares rows with others here. */
struct operation {
	uint32_t id, number, depths;
	int64_t start, end;
	size_t first, count; // In `pieces`.
};

struct piece {
	struct timeline_slice slice;
	uint32_t depth;
};

struct place {
	uint32_t track, depth;
};

/** The end of a flow, before it is known which other it goes with. */
struct flow_end {
	struct event event;
	struct timeline_point point;
};

struct gather {
	struct sink sink;
	struct timeline *timeline;
	int64_t origin;
	size_t budget, sample_budget;
	uint32_t id;
	VECTOR(struct event) open; // The beginnings of the zones that are open.
	bool async;
	struct intern counters;
	VECTOR(struct operation) operations;
	VECTOR(struct piece) pieces;
	VECTOR(struct flow_end) flow_ends;
	struct source flows; // Gives those to the lookahead, which pairs them,
	struct sink paired; // and then gives them to this.
};

static void begin_track(struct gather *gather, uint32_t id)
{
	gather->id = id;
	gather->async = catalog_track(gather->timeline->catalog, id)->async;
	if (gather->async)
		VECTOR_PUSH(&gather->operations,
			    (struct operation){ .id = id,
						.number = (uint32_t)gather->operations.count,
						.start = INT64_MAX,
						.first = gather->pieces.count });
	else
		VECTOR_PUSH(&gather->timeline->tracks, (struct timeline_track){ .id = id });
}

static int64_t time_of(const struct gather *gather, int64_t time)
{
	return GREATER(time - gather->origin, 0);
}

/** For a mark, the two events are the same. */
static void add_slice(struct gather *gather, const struct event *event, const struct event *end)
{
	uint32_t depth = (uint32_t)gather->open.count;
	const char *args = end->args ? end->args : event->args;
	struct timeline *timeline = gather->timeline;
	bool mark = event->kind == EVENT_MARK;
	struct timeline_slice slice = { .start = time_of(gather, event->time),
					.count = 1,
					.site = event->site,
					.unfinished = !mark && end->unfinished };
	slice.end = mark ? slice.start : GREATER(time_of(gather, end->time), slice.start);
	slice.longest = slice.end - slice.start;
	timeline->all_slices++;

	if (depth >= TIMELINE_DEPTH_MAX && (!mark || gather->async)) {
		timeline->too_deep++;
		return;
	}
	if (args)
		must((slice.args = strdup(args)));
	if (gather->async) {
		struct operation *operation = &VECTOR_LAST(&gather->operations);
		operation->start = LESSER(operation->start, slice.start);
		operation->end = GREATER(operation->end, slice.end);
		operation->depths = GREATER(operation->depths, depth + 1);
		operation->count++;
		VECTOR_PUSH(&gather->pieces, (struct piece){ slice, depth });
	} else {
		timeline_add_slice(timeline, (uint32_t)timeline->tracks.count - 1,
				   mark ? TIMELINE_MARKS : depth, &slice);
	}
}

static void add_sample(struct gather *gather, const struct event *event)
{
	struct timeline *timeline = gather->timeline;
	if (!isfinite(event->value))
		return;
	uint32_t key[2] = { catalog_track(timeline->catalog, gather->id)->process,
			    catalog_site(timeline->catalog, event->site)->name };
	struct timeline_counter *counter = KEYED(&timeline->counters, &gather->counters, key);
	counter->process = key[0];
	counter->name = key[1];
	VECTOR_PUSH(&counter->samples,
		    (struct timeline_sample){ time_of(gather, event->time), event->value,
					      event->value, event->value });
	timeline->all_samples++;
	if (++timeline->samples > 2 * gather->sample_budget) {
		timeline_reduce_samples(timeline, TIMELINE_SAMPLES_MAX);
		gather->sample_budget = GREATER(gather->sample_budget, timeline->samples);
	}
}

static void add_flow_end(struct gather *gather, const struct event *event)
{
	struct timeline *timeline = gather->timeline;
	struct timeline_point point = {
		.time = time_of(gather, event->time),
		.track = gather->async ? IN_OPERATION | (uint32_t)(gather->operations.count - 1) :
					 (uint32_t)timeline->tracks.count - 1,
		.depth = (uint32_t)gather->open.count - 1,
		.known = gather->open.count && gather->open.count <= TIMELINE_DEPTH_MAX,
	};
	struct event end = { .time = event->time,
			     .flow = event->flow,
			     .kind = event->kind,
			     .site = (uint32_t)gather->flow_ends.count };
	VECTOR_PUSH(&gather->flow_ends, (struct flow_end){ end, point });
}

/** Only the flows' ends, each with its number as its site, and within a zone if it was. */
static int replay_flows(struct source *source, struct sink *sink)
{
	struct gather *gather = CONTAINER_OF(source, struct gather, flows);
	struct batch batch = { .sink = sink };
	for (size_t i = 0; i < gather->flow_ends.count; i++) {
		const struct flow_end *end = &gather->flow_ends.items[i];
		bool in_zone = end->point.depth != UINT32_MAX;
		if (in_zone)
			batch_add_edge(&batch, EVENT_BEGIN, end->event.time, 0, false);
		batch_add(&batch, end->event);
		if (in_zone)
			batch_add_edge(&batch, EVENT_END, end->event.time, 0, false);
	}
	batch_flush(&batch);
	return 0;
}

static void take_paired(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct gather *gather = CONTAINER_OF(sink, struct gather, paired);
	(void)track;
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_FLOW_OUT || event->kind == EVENT_FLOW_IN)
			timeline_add_flow_end(gather->timeline, event->flow - 1,
					      event->kind == EVENT_FLOW_IN,
					      gather->flow_ends.items[event->site].point);
	}
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct gather *gather = CONTAINER_OF(sink, struct gather, sink);
	if (track != gather->id)
		begin_track(gather, track);
	for (const struct event *event = events; event < events + count; event++) {
		if (event->kind == EVENT_BEGIN)
			VECTOR_PUSH(&gather->open, *event);
		else if (event->kind == EVENT_END)
			add_slice(gather, &gather->open.items[--gather->open.count], event);
		else if (event->kind == EVENT_MARK)
			add_slice(gather, event, event);
		else if (event->kind == EVENT_COUNTER)
			add_sample(gather, event);
		else
			add_flow_end(gather, event);
	}
	timeline_reduce(gather->timeline, gather->budget);
}

static int by_process_and_start(const void *left, const void *right, void *catalog)
{
	const struct operation *a = left, *b = right;
	int order = COMPARE(catalog_track(catalog, a->id)->process,
			    catalog_track(catalog, b->id)->process);
	if (!order)
		order = COMPARE(a->start, b->start);
	return order ? order : COMPARE(a->number, b->number);
}

/** The first depth with enough free rows, which are then taken. TIMELINE_DEPTH_MAX if none has. */
static uint32_t take_rows(int64_t *busy_until, const struct operation *operation)
{
	for (uint32_t depth = 0, vacant = 0; depth < TIMELINE_DEPTH_MAX; depth++) {
		vacant = busy_until[depth] <= operation->start ? vacant + 1 : 0;
		if (vacant < operation->depths)
			continue;
		for (uint32_t i = 0; i < vacant; i++)
			busy_until[depth - i] = operation->end;
		return depth + 1 - vacant;
	}
	return TIMELINE_DEPTH_MAX;
}

static void place_operations(struct gather *gather)
{
	struct timeline *timeline = gather->timeline;
	struct operation *operations = gather->operations.items;
	AUTO_FREE struct place *places = allocate(gather->operations.count, sizeof(*places));
	int64_t busy_until[TIMELINE_DEPTH_MAX] = { 0 };
	uint32_t process = UINT32_MAX;

	qsort_r(operations, gather->operations.count, sizeof(*operations), by_process_and_start,
		(void *)timeline->catalog);
	for (const struct operation *each = operations;
	     each < operations + gather->operations.count; each++) {
		if (!each->count)
			continue;
		if (catalog_track(timeline->catalog, each->id)->process != process) {
			process = catalog_track(timeline->catalog, each->id)->process;
			VECTOR_PUSH(&timeline->tracks, (struct timeline_track){ .id = each->id });
			memset(busy_until, 0, sizeof(busy_until));
		}
		uint32_t depth = take_rows(busy_until, each);
		places[each->number] =
			(struct place){ (uint32_t)timeline->tracks.count - 1, depth };
		for (size_t i = each->first; i < each->first + each->count; i++) {
			const struct piece *piece = &gather->pieces.items[i];
			if (depth == TIMELINE_DEPTH_MAX) {
				timeline->too_deep++;
				free(piece->slice.args);
				continue;
			}
			timeline_add_slice(timeline, places[each->number].track,
					   depth + piece->depth, &piece->slice);
		}
	}

	for (size_t i = 0; i < 2 * timeline->flows.count; i++) {
		struct timeline_point *end = &timeline->flows.items[i / 2].ends[i % 2];
		if (!(end->track & IN_OPERATION))
			continue;
		struct place place = places[end->track & ~IN_OPERATION];
		end->track = place.track;
		end->depth += place.depth;
		end->known = place.depth < TIMELINE_DEPTH_MAX;
	}
}

int timeline_gather(struct timeline *timeline, struct source *source, size_t budget,
		    struct losses *losses)
{
	struct gather gather = { .sink.take = take,
				 .flows.replay = replay_flows,
				 .paired.take = take_paired,
				 .timeline = timeline,
				 .origin = source->start,
				 .budget = budget,
				 .sample_budget = TIMELINE_SAMPLES_MAX,
				 .id = UINT32_MAX };
	timeline->span_ns = source->end - source->start;
	int error = source->replay(source, &gather.sink);
	if (!error)
		error = lvr_lookahead_replay(&gather.flows, &gather.paired, losses);
	if (gather.operations.count)
		place_operations(&gather);
	timeline_sort(timeline);
	timeline_reduce(timeline, budget);
	timeline_reduce_samples(timeline, TIMELINE_SAMPLES_MAX);
	lvr_intern_deinit(&gather.counters);
	free(gather.operations.items);
	free(gather.pieces.items);
	free(gather.open.items);
	free(gather.flow_ends.items);
	return error;
}
