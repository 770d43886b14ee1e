#include "trace/activity/sources.h"

#include "trace/activity/fields.h"
#include "util/heap.h"
#include "util/nomalloc/sort.h"

static void widen(struct activity_source *source, bool is_first, int64_t start, int64_t first,
		  int64_t end)
{
	source->start = is_first ? start : LESSER(source->start, start);
	source->first = is_first ? first : LESSER(source->first, first);
	source->end = is_first ? end : GREATER(source->end, end);
}

void activity_source_count(struct activity_source *source, const struct activity *event)
{
	// A sample's time may have been used long before, and a sum's is only a bound.
	bool lasted = event->kind != ACTIVITY_SAMPLE && event->kind != ACTIVITY_LOCK_SUM;
	widen(source, !activity_count(source, ACTIVITY_ALL),
	      lasted ? activity_start(event) : event->time, event->time, event->time);
	source->counts[event->kind]++;
}

static void free_cursor(struct activity_cursor *cursor)
{
	free(cursor);
}

// Lists

struct list_cursor {
	struct activity_cursor cursor;
	const struct activity_list *list;
	size_t next;
	unsigned kinds;
	struct activity event;
};

static struct activity *list_next(struct activity_cursor *cursor)
{
	struct list_cursor *self = CONTAINER_OF(cursor, struct list_cursor, cursor);
	while (self->next < BUFFER_COUNT(&self->list->events, struct activity)) {
		self->event = BUFFER_ITEMS(&self->list->events, struct activity)[self->next++];
		if (self->kinds & ACTIVITY_BIT(self->event.kind))
			return &self->event;
	}
	return NULL;
}

static struct activity_cursor *list_open(struct activity_source *source, unsigned kinds)
{
	struct list_cursor *self = allocate(1, sizeof(*self));
	self->cursor = (struct activity_cursor){ list_next, free_cursor };
	self->list = CONTAINER_OF(source, struct activity_list, source);
	self->kinds = kinds;
	return &self->cursor;
}

void activity_list_add(struct activity_list *list, const struct activity *event)
{
	must(lvr_buffer_append(&list->events, event, sizeof(*event)));
	activity_source_count(&list->source, event);
}

static int by_time(const void *left, const void *right)
{
	const struct activity *a = left, *b = right;
	return COMPARE(a->time, b->time);
}

struct activity_source *activity_list_finish(struct activity_list *list)
{
	must(sort_buffer(&list->events, sizeof(struct activity), by_time));
	list->source.open = list_open;
	return &list->source;
}

void activity_list_deinit(struct activity_list *list)
{
	lvr_buffer_deinit(&list->events);
}

// Mixes

/** A part, and its next event. Until it is opened, `time` is that of its first. */
struct mix_entry {
	int64_t time;
	size_t part;
	struct activity_cursor *cursor;
	struct activity *event;
};

struct mix_cursor {
	struct activity_cursor cursor;
	const struct activity_mix *mix;
	unsigned kinds;
	VECTOR(struct mix_entry) heap; // The earliest is first.
	bool given; // The first's event has been handed out.
};

static int64_t convert(const struct activity_part *part, int64_t time)
{
	return part->convert ? part->convert(part->context, time) : time;
}

static int by_entry_time(const void *left, const void *right)
{
	const struct mix_entry *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->part, b->part);
}

static bool is_earlier(const struct mix_entry *a, const struct mix_entry *b)
{
	return by_entry_time(a, b) < 0;
}

static void salt_identities(struct activity *event, uint64_t salt)
{
	const struct activity_layout *layout = &activity_layouts[event->kind];
	for (size_t i = 0; i < layout->count; i++) {
		uint64_t value = activity_get(event, &layout->fields[i]);
		if (layout->fields[i].type == TYPE_IDENTITY && value)
			activity_set(event, &layout->fields[i],
				     value ^ salt * 0x9e3779b97f4a7c15ull);
	}
}

/** Move the earliest part on to its next event. */
static void advance(struct mix_cursor *self)
{
	struct mix_entry *entry = &self->heap.items[0];
	const struct activity_part *part = &self->mix->parts.items[entry->part];
	if (!entry->cursor)
		entry->cursor = part->source->open(part->source, self->kinds);
	entry->event = entry->cursor->next(entry->cursor);
	if (entry->event) {
		// The greater of the two keeps the order, whatever a damaged part claimed.
		entry->time = GREATER(entry->time, convert(part, entry->event->time));
		entry->event->time = entry->time;
		if (part->salt)
			salt_identities(entry->event, part->salt);
	} else {
		entry->cursor->destroy(entry->cursor);
		*entry = self->heap.items[--self->heap.count];
	}
	if (self->heap.count)
		HEAP_SIFT_DOWN(&self->heap, 0, is_earlier);
}

static struct activity *mix_next(struct activity_cursor *cursor)
{
	struct mix_cursor *self = CONTAINER_OF(cursor, struct mix_cursor, cursor);
	if (self->given)
		advance(self);
	while (self->heap.count && !self->heap.items[0].event)
		advance(self);
	self->given = self->heap.count;
	return self->given ? self->heap.items[0].event : NULL;
}

static void mix_destroy(struct activity_cursor *cursor)
{
	struct mix_cursor *self = CONTAINER_OF(cursor, struct mix_cursor, cursor);
	for (size_t i = 0; i < self->heap.count; i++)
		activity_cursor_cleanup(&self->heap.items[i].cursor);
	free(self->heap.items);
	free(self);
}

static struct activity_cursor *mix_open(struct activity_source *source, unsigned kinds)
{
	struct mix_cursor *self = allocate(1, sizeof(*self));
	self->cursor = (struct activity_cursor){ mix_next, mix_destroy };
	self->mix = CONTAINER_OF(source, struct activity_mix, source);
	self->kinds = kinds;
	for (size_t i = 0; i < self->mix->parts.count; i++) {
		const struct activity_part *part = &self->mix->parts.items[i];
		if (activity_count(part->source, kinds))
			VECTOR_PUSH(&self->heap,
				    (struct mix_entry){ .time = part->first, .part = i });
	}
	VECTOR_SORT(&self->heap, by_entry_time); // A sorted array is a heap.
	return &self->cursor;
}

static void add_facts(struct run_facts *sum, const struct activity_part *part)
{
	const struct run_facts *facts = &part->source->facts;
	if (facts->end > facts->start) {
		int64_t start = convert(part, facts->start), end = convert(part, facts->end);
		bool is_first = sum->end == sum->start;
		sum->start = is_first ? start : LESSER(sum->start, start);
		sum->end = is_first ? end : GREATER(sum->end, end);
	}
	sum->recorded |= facts->recorded;
	sum->lacks |= facts->lacks;
	sum->cpu_ns = add_ns(sum->cpu_ns, facts->cpu_ns);
	sum->tool_ns = add_ns(sum->tool_ns, facts->tool_ns);
	sum->unevenness = GREATER(sum->unevenness, facts->unevenness);
	sum->cores = GREATER(sum->cores, facts->cores);
}

void activity_mix_add(struct activity_mix *mix, struct activity_part part)
{
	const struct activity_source *source = part.source;
	if (!source)
		return;
	part.first = convert(&part, source->first);
	VECTOR_PUSH(&mix->parts, part);
	add_facts(&mix->source.facts, &part);
	if (activity_count(source, ACTIVITY_ALL))
		widen(&mix->source, !activity_count(&mix->source, ACTIVITY_ALL),
		      convert(&part, source->start), part.first, convert(&part, source->end));
	for (size_t kind = 0; kind < ACTIVITY_KINDS; kind++)
		mix->source.counts[kind] += source->counts[kind];
}

struct activity_source *activity_mix_source(struct activity_mix *mix)
{
	mix->source.open = mix_open;
	return mix->parts.count ? &mix->source : NULL;
}

void activity_mix_deinit(struct activity_mix *mix)
{
	free(mix->parts.items);
}

// Views

struct view_cursor {
	struct activity_cursor cursor;
	struct activity_cursor *whole;
	const struct view *view;
	enum __attribute__((packed)) { UNASKED, WANTED, UNWANTED } * tracks;
};

static void clip_wait(struct activity *event, int64_t start, int64_t end)
{
	int64_t woken = event->time - event->wait.in_line_ns;
	event->wait.in_line_ns = GREATER(end - GREATER(woken, start), 0);
	event->ns = end - start;
	event->time = end;
}

/** False if none of it is within the range. */
static bool clip(struct activity *event, int64_t from, int64_t to)
{
	if (event->kind == ACTIVITY_THREAD_START || event->kind == ACTIVITY_THREAD_END) {
		if (event->kind == ACTIVITY_THREAD_END)
			event->end.cpu_ns = 0;
		int64_t start = LESSER(GREATER(activity_start(event), from), to);
		event->time = LESSER(GREATER(event->time, from), to);
		event->ns = event->time - start;
		return true;
	}
	if (event->kind != ACTIVITY_WAIT)
		return event->time >= from && event->time < to;
	int64_t start = GREATER(activity_start(event), from), end = LESSER(event->time, to);
	clip_wait(event, start, GREATER(start, end));
	return end > start;
}

static struct activity *view_next(struct activity_cursor *cursor)
{
	struct view_cursor *self = CONTAINER_OF(cursor, struct view_cursor, cursor);
	for (struct activity *event; (event = self->whole->next(self->whole));) {
		if (self->tracks[event->track] == UNASKED)
			self->tracks[event->track] =
				view_wants_track(self->view, event->track) ? WANTED : UNWANTED;
		if (self->tracks[event->track] == WANTED &&
		    clip(event, self->view->from, self->view->to))
			return event;
	}
	return NULL;
}

static void view_destroy(struct activity_cursor *cursor)
{
	struct view_cursor *self = CONTAINER_OF(cursor, struct view_cursor, cursor);
	self->whole->destroy(self->whole);
	free(self->tracks);
	free(self);
}

static struct activity_cursor *view_open(struct activity_source *source, unsigned kinds)
{
	const struct activity_view *view = CONTAINER_OF(source, struct activity_view, source);
	struct view_cursor *self = allocate(1, sizeof(*self));
	self->cursor = (struct activity_cursor){ view_next, view_destroy };
	self->whole = view->whole->open(view->whole, kinds);
	self->view = view->view;
	self->tracks = allocate(catalog_track_count(view->view->catalog), sizeof(*self->tracks));
	return &self->cursor;
}

struct activity_source *activity_view_init(struct activity_view *self,
					   struct activity_source *whole, const struct view *view)
{
	const struct view_options *options = view->options;
	if (!whole ||
	    (!options->from && options->to == VIEW_UNBOUNDED && !options->threads.list.count))
		return whole;
	*self = (struct activity_view){ *whole, whole, view };
	self->source.open = view_open;
	struct run_facts *facts = &self->source.facts;
	int64_t *times[] = { &facts->start, &facts->end, &self->source.start, &self->source.first,
			     &self->source.end };
	for (size_t i = 0; i < ARRAY_SIZE(times); i++)
		*times[i] = LESSER(GREATER(*times[i], view->from), view->to);
	facts->cpu_ns = 0; // That of the part is not known.
	return &self->source;
}
