/* What every reader produces and every analysis and writer consumes. */
#ifndef LEVER_TRACE_NOMALLOC_EVENT_H
#define LEVER_TRACE_NOMALLOC_EVENT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/** Times lie within this of zero, so that the difference of two never overflows. */
#define TIME_MAX ((1LL << 62) - 1)
#define EVENT_BATCH 512

/** Sums of hostile times stop at the top instead of wrapping. */
static inline int64_t add_ns(int64_t a, int64_t b)
{
	int64_t sum;
	return __builtin_add_overflow(a, b, &sum) ? INT64_MAX : sum;
}

enum event_kind {
	EVENT_BEGIN,
	EVENT_END,
	EVENT_MARK,
	EVENT_COUNTER,
	EVENT_FLOW_OUT, // Flows attach to the innermost open zone.
	EVENT_FLOW_IN,
};

struct event {
	int64_t time;
	union {
		int64_t end; // EVENT_BEGIN, after a lookahead.
		double value;
		uint64_t flow; // Unique within the catalog, though it may be used again later.
	};
	// A JSON object, or NULL. A zone has it on one of its edges; a lookahead copies it to the
	// beginning. There it lasts as long as the source, unless copied; elsewhere, for the batch.
	const char *args;
	uint32_t site; // In the catalog. An EVENT_END repeats its EVENT_BEGIN's.
	uint8_t kind;
	bool unfinished; // EVENT_END: the real end is unknown. On EVENT_BEGIN after a lookahead.
	bool clipped; // EVENT_END: a time range cut part of the zone off.
	bool args_copied;
};

/**
 * Takes events one track after another, in time order within each, at most EVENT_BATCH at a time.
 * Zones nest properly, and every one is ended before its track's events stop. A sink may change the
 * events that it is handed. There are two exceptions to time order: of two zones that overlap, the
 * second begins, as a sibling, after the first has ended; and rounding may leave a zone's end a
 * little past its parent's.
 */
struct sink {
	void (*take)(struct sink *sink, uint32_t track, struct event *events, size_t count);
	bool stop; // Set by the sink to end the replay early.
	// It wants no flows, and a .lever file may give it args as they are stored, in place of
	// JSON.
	bool takes_stored_args;
	// No later replay needs a .lever file's lanes, so their memory may be freed along the way.
	bool uses_up_lanes;
};

/** Something that can give the same events, in the same batches, again and again. */
struct source {
	/** Returns 0 or an errno value. */
	int (*replay)(struct source *source, struct sink *sink);
	int64_t start, end; // Of all its events; both 0 if there are none.
};

/** Works out a zone's self time from its children, which may overlap. */
struct self_time {
	int64_t start, covered_until, covered_ns;
};

static inline void self_time_begin(struct self_time *zone, int64_t start)
{
	zone->start = zone->covered_until = start;
	zone->covered_ns = 0;
}

static inline void self_time_add_child(struct self_time *zone, int64_t start, int64_t end)
{
	if (end > zone->covered_until) {
		zone->covered_ns +=
			end - (start > zone->covered_until ? start : zone->covered_until);
		zone->covered_until = end;
	}
}

static inline int64_t self_time_end(const struct self_time *zone, int64_t end)
{
	return (end > zone->covered_until ? end : zone->covered_until) - zone->start -
	       zone->covered_ns;
}

/** Collects single events for a sink. */
struct batch {
	struct sink *sink;
	uint32_t track;
	uint32_t count;
	struct event events[EVENT_BATCH];
};

static inline void batch_flush(struct batch *batch)
{
	if (batch->count && !batch->sink->stop)
		batch->sink->take(batch->sink, batch->track, batch->events, batch->count);
	batch->count = 0;
}

/** Add a zone's beginning or end. Copying one that was just put together would stall the CPU. */
static inline void batch_add_edge(struct batch *batch, enum event_kind kind, int64_t time,
				  uint32_t site, bool unfinished)
{
	struct event *event = &batch->events[batch->count++];
	event->time = time;
	event->end = 0;
	event->args = NULL;
	event->site = site;
	event->kind = (uint8_t)kind;
	event->unfinished = unfinished;
	event->clipped = event->args_copied = false;
	if (batch->count == EVENT_BATCH)
		batch_flush(batch);
}

static inline void batch_add(struct batch *batch, struct event event)
{
	batch->events[batch->count++] = event;
	if (batch->count == EVENT_BATCH)
		batch_flush(batch);
}

#endif
