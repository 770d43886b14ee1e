#include "trace/view.h"

#include "trace/nomalloc/lookahead.h"

#include <stdio.h>

struct clipper {
	struct sink sink;
	struct view *view;
	uint32_t track;
	bool wanted;
	VECTOR(struct event) open;
	size_t shown; // Of the open zones, how many have been passed on.
	size_t clipped; // Of those, how many began before the range.
	size_t short_depth; // Open zones that are too short.
	struct batch batch;
};

bool view_wants_track(const struct view *view, uint32_t id)
{
	const struct patterns *threads = &view->options->threads;
	const struct track *track = catalog_track(view->catalog, id);
	struct str name = catalog_string(view->catalog, track->name);
	char tid[24];
	int size = snprintf(tid, sizeof(tid), "%lld", (long long)track->tid);
	struct str id_text = track->tid_text ? catalog_string(view->catalog, track->tid_text) :
					       (struct str){ tid, (size_t)size };
	return !threads->list.count || patterns_match(threads, name.data, name.size) ||
	       patterns_match(threads, id_text.data, id_text.size);
}

/** Pass on the zones that began before the range, now that they are known to reach into it. */
static void show_open(struct clipper *clipper)
{
	for (; clipper->shown < clipper->open.count; clipper->clipped = ++clipper->shown) {
		struct event begin = clipper->open.items[clipper->shown];
		if (begin.time >= clipper->view->to)
			break;
		begin.time = clipper->view->from;
		batch_add(&clipper->batch, begin);
	}
}

static void clip(struct clipper *clipper, struct event event)
{
	int64_t from = clipper->view->from, to = clipper->view->to;
	bool within = event.time >= from && event.time < to;

	// A zone that ends just where the range begins is not in it.
	if (event.time > from || (event.time == from && event.kind != EVENT_END))
		show_open(clipper);
	if (event.kind == EVENT_BEGIN) {
		if (event.args_copied)
			event.args = NULL;
		VECTOR_PUSH(&clipper->open, event);
		clipper->shown += within;
	} else if (event.kind == EVENT_END) {
		size_t depth = --clipper->open.count;
		within = depth < clipper->shown;
		event.clipped |= depth < clipper->clipped || event.time > to;
		event.time = LESSER(event.time, to);
		clipper->shown = LESSER(clipper->shown, depth);
		clipper->clipped = LESSER(clipper->clipped, depth);
	}
	clipper->view->has_events |= within;
	if (within)
		batch_add(&clipper->batch, event);
}

static bool is_too_short(struct clipper *clipper, const struct event *event)
{
	int64_t least = clipper->view->options->min_duration;
	if (event->kind == EVENT_BEGIN && least &&
	    (clipper->short_depth || event->end - event->time < least))
		clipper->short_depth++;
	bool within = clipper->short_depth > 0;
	clipper->short_depth -= within && event->kind == EVENT_END;
	return within && event->kind != EVENT_MARK && event->kind != EVENT_COUNTER;
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct clipper *clipper = CONTAINER_OF(sink, struct clipper, sink);
	if (track != clipper->track) {
		clipper->track = clipper->batch.track = track;
		clipper->wanted = view_wants_track(clipper->view, track);
	}
	for (size_t i = 0; i < count && clipper->wanted; i++) {
		if (!is_too_short(clipper, &events[i]))
			clip(clipper, events[i]);
	}
	batch_flush(&clipper->batch);
	sink->stop = clipper->batch.sink->stop;
}

bool view_options_are_set(const struct view_options *options)
{
	return options->from || options->min_duration || options->to != VIEW_UNBOUNDED ||
	       options->threads.list.count;
}

static int replay(struct source *source, struct sink *sink)
{
	struct view *view = CONTAINER_OF(source, struct view, source);
	if (!view_options_are_set(view->options))
		return view->whole->replay(view->whole, sink);

	struct clipper clipper = {
		.sink.take = take, .view = view, .track = UINT32_MAX, .batch.sink = sink
	};
	int error = view->options->min_duration ?
			    lvr_lookahead_replay(view->whole, &clipper.sink, &view->losses) :
			    view->whole->replay(view->whole, &clipper.sink);
	free(clipper.open.items);
	return error;
}

void view_init(struct view *view, struct source *whole, const struct catalog *catalog,
	       const struct view_options *options)
{
	*view = (struct view){
		.source = { replay, whole->start, whole->end },
		.whole = whole,
		.catalog = catalog,
		.options = options,
		.from = whole->start + options->from,
		.to = options->to == VIEW_UNBOUNDED ? VIEW_UNBOUNDED : whole->start + options->to,
	};
}
