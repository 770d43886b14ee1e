/* Adds a replay's critical path to a timeline: which thread it is on, and in which function. */
#include "report/timeline.h"

#include "trace/activity/stack.h"
#include "util/number.h"

enum { ROW_FUNCTIONS, ROW_THREADS };

/** Times count from the trace's start. */
struct stretch {
	int64_t start, end;
	uint32_t site; // 0 while it is unknown.
};

struct stretches {
	VECTOR(struct stretch);
};

struct path_thread {
	struct stretches spans; // In which the path is on it, in order.
	size_t next; // The first of them that ends after `reached`.
	int64_t reached;
	struct stretches unsampled; // It ran in these, and its next sample says in what.
	uint32_t site;
};

struct gather {
	struct catalog *catalog;
	struct intern ids; // Of pids and tids, in the order of `threads`.
	VECTOR(struct path_thread) threads;
	struct stretches rows[2];
};

static void read_spans(struct gather *gather, const struct table *spans)
{
	for (size_t row = 0; row < table_rows(spans); row++) {
		int64_t id[] = { table_cell_named(spans, row, "pid")->integer,
				 table_cell_named(spans, row, "tid")->integer };
		struct path_thread *thread = KEYED(&gather->threads, &gather->ids, id);
		VECTOR_PUSH(&thread->spans,
			    (struct stretch){
				    .start = table_cell_named(spans, row, "start_ns")->integer,
				    .end = table_cell_named(spans, row, "end_ns")->integer });
	}
}

/** NULL if the path is never on it. */
static struct path_thread *thread_of(struct gather *gather, uint32_t number)
{
	struct catalog *catalog = gather->catalog;
	const struct track *track = catalog_track(catalog, number);
	int64_t id[] = { catalog_process(catalog, track->process)->pid, track->tid };
	uint32_t at = lvr_intern_find(&gather->ids, STR_OF(id));
	return at == INTERN_NONE ? NULL : &gather->threads.items[at];
}

/** Give a thread its site, and add its spans to their row. */
static void name_thread(struct gather *gather, struct path_thread *thread, uint32_t track)
{
	struct catalog *catalog = gather->catalog;
	thread->site = lvr_catalog_add_site(
		catalog,
		(struct site){
			.name = catalog_add_formatted(catalog, track_label(catalog, track)),
			.category = lvr_catalog_add_string(catalog, STR("on the critical path")) });
	for (size_t i = 0; i < thread->spans.count; i++) {
		thread->spans.items[i].site = thread->site;
		VECTOR_PUSH(&gather->rows[ROW_THREADS], thread->spans.items[i]);
	}
}

/** Add the parts of the thread's spans from where it had reached up to `time`. */
static void advance(struct path_thread *thread, int64_t time, struct stretches *to)
{
	for (; thread->next < thread->spans.count; thread->next++) {
		const struct stretch *span = &thread->spans.items[thread->next];
		struct stretch part = { .start = GREATER(span->start, thread->reached),
					.end = LESSER(span->end, time) };
		if (part.start < part.end)
			VECTOR_PUSH(to, part);
		if (span->end > time)
			break;
	}
	thread->reached = GREATER(thread->reached, time);
}

/** The function that the table "path" has for it: the innermost that is the program's own. */
static uint32_t site_for(struct catalog *catalog, const struct activity *event)
{
	uint32_t function = catalog_frame(catalog, stack_own_part(catalog, event->stack))->function;
	if (event->kind == ACTIVITY_SAMPLE)
		return function;
	struct site site = *catalog_site(catalog, function);
	site.name = catalog_add_formatted(
		catalog, function ?
				 format("%s (waiting)", catalog_string(catalog, site.name).data) :
				 format("waiting"));
	return lvr_catalog_add_site(catalog, site);
}

static void take(struct gather *gather, const struct activity *event, int64_t origin)
{
	struct path_thread *thread = thread_of(gather, event->track);
	if (!thread)
		return;
	if (!thread->site)
		name_thread(gather, thread, event->track);
	struct stretches *functions = &gather->rows[ROW_FUNCTIONS];
	size_t first = functions->count;
	// The replay has a thread that is only in line for a core go on with its work.
	if (event->kind == ACTIVITY_WAIT && event->wait.kind != WAIT_CORE) {
		advance(thread, activity_start(event) - origin, &thread->unsampled);
		advance(thread, event->time - origin, functions);
	} else if (event->kind == ACTIVITY_SAMPLE) {
		advance(thread, event->time - origin, &thread->unsampled);
		for (size_t i = 0; i < thread->unsampled.count; i++)
			VECTOR_PUSH(functions, thread->unsampled.items[i]);
		thread->unsampled.count = 0;
	}
	uint32_t site = first < functions->count ? site_for(gather->catalog, event) : 0;
	for (size_t i = first; i < functions->count; i++)
		functions->items[i].site = site;
}

static int by_start(const void *left, const void *right)
{
	return COMPARE(((const struct stretch *)left)->start,
		       ((const struct stretch *)right)->start);
}

/** Stretches that follow on in one site become one slice. */
static void add_row(struct timeline *timeline, uint32_t depth, struct stretches *row,
		    const struct timeline_path *path)
{
	VECTOR_SORT(row, by_start);
	for (size_t i = 0; i < row->count; i++) {
		struct stretch whole = row->items[i];
		while (i + 1 < row->count && row->items[i + 1].site == whole.site &&
		       row->items[i + 1].start == whole.end)
			whole.end = row->items[++i].end;
		struct timeline_slice slice = { .start = GREATER(whole.start + path->shift,
								 path->from),
						.end = LESSER(whole.end + path->shift, path->to),
						.count = 1,
						.site = whole.site };
		slice.longest = slice.end - slice.start;
		if (!slice.site || slice.longest <= 0)
			continue;
		timeline_add_slice(timeline, (uint32_t)timeline->tracks.count - 1, depth, &slice);
		timeline->all_slices++;
	}
	free(row->items);
}

void timeline_gather_path(struct timeline *timeline, struct catalog *catalog,
			  const struct timeline_path *path, size_t budget)
{
	struct gather gather = { .catalog = catalog };
	read_spans(&gather, path->spans);
	unsigned kinds = ACTIVITY_BIT(ACTIVITY_THREAD_START) | ACTIVITY_BIT(ACTIVITY_SAMPLE) |
			 ACTIVITY_BIT(ACTIVITY_WAIT);
	FOR_EACH_ACTIVITY(event, path->trace->activity, kinds)
	take(&gather, event, path->trace->source->start);
	must(!catalog->exhausted);

	for (size_t i = 0; i < timeline->tracks.count; i++) {
		struct timeline_track *track = &timeline->tracks.items[i];
		const struct path_thread *thread = thread_of(&gather, track->id);
		if (thread && track->drawn == drawn_lane_names[LANE_STATES])
			track->path_site = thread->site;
	}
	if (gather.rows[ROW_THREADS].count)
		VECTOR_PUSH(&timeline->tracks, (struct timeline_track){ .drawn = "path" });
	for (uint32_t depth = 0; depth < ARRAY_SIZE(gather.rows); depth++)
		add_row(timeline, depth, &gather.rows[depth], path);
	timeline_reduce(timeline, budget);

	for (size_t i = 0; i < gather.threads.count; i++) {
		free(gather.threads.items[i].spans.items);
		free(gather.threads.items[i].unsampled.items);
	}
	free(gather.threads.items);
	lvr_intern_deinit(&gather.ids);
}
