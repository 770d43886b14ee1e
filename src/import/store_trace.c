/* A store as a trace: its replay, and how its names join those of other inputs. */
#include "import/store.h"

#include "trace/activity/fields.h"

#include <math.h>

struct stored_trace {
	struct trace trace;
	struct source source;
	struct store store;
	uint32_t *sites; // From the store's to the catalog's.
	uint32_t first_track;
	int64_t slack; // How far rounding may leave a child past its parent.
};

struct open_slice {
	int64_t end;
	uint32_t site;
	bool unfinished;
};

struct replay {
	struct stored_trace *stored;
	VECTOR(struct open_slice) open;
	VECTOR(uint32_t) waiting; // Flows that arrive at the next slice.
	struct batch batch;
};

static inline void end_slice(struct replay *replay)
{
	const struct open_slice *slice = &replay->open.items[--replay->open.count];
	batch_add_edge(&replay->batch, EVENT_END, slice->end, slice->site, slice->unfinished);
}

static const char *args_of(const struct replay *replay, const struct entry *entry)
{
	return entry->args ? intern_get(&replay->stored->store.args, entry->args - 1u).data : NULL;
}

static void add_flow(struct replay *replay, enum event_kind kind, int64_t time, uint32_t number)
{
	uint64_t flow = (uint64_t)replay->stored->first_track << 32 | number;
	batch_add(&replay->batch, (struct event){ .time = time, .kind = kind, .flow = flow });
}

static inline void begin_slice(struct replay *replay, const struct entry *entry)
{
	struct store *store = &replay->stored->store;
	int64_t end = entry->time + entry->span, slack = replay->stored->slack;

	// End the slices that do not contain this one. One that it overlaps becomes its sibling.
	while (replay->open.count) {
		int64_t outer_end = VECTOR_LAST(&replay->open).end;
		if (entry->time < outer_end && end - slack <= outer_end)
			break;
		store->losses.count[LOSS_OVERLAP] += entry->time + slack < outer_end;
		end_slice(replay);
	}

	uint32_t site = replay->stored->sites[entry->site];
	VECTOR_RESERVE(&replay->open, replay->open.count + 1);
	struct open_slice *slice = &replay->open.items[replay->open.count++];
	slice->end = end;
	slice->site = site;
	slice->unfinished = entry->kind == ENTRY_UNFINISHED;
	if (entry->args)
		batch_add(&replay->batch, (struct event){ .time = entry->time,
							  .kind = EVENT_BEGIN,
							  .site = site,
							  .args = args_of(replay, entry) });
	else
		batch_add_edge(&replay->batch, EVENT_BEGIN, entry->time, site, false);
	while (UNLIKELY(replay->waiting.count))
		add_flow(replay, EVENT_FLOW_IN, entry->time,
			 replay->waiting.items[--replay->waiting.count]);
}

static void add_point(struct replay *replay, const struct entry *entry)
{
	while (replay->open.count && VECTOR_LAST(&replay->open).end < entry->time)
		end_slice(replay);

	if (entry->kind == ENTRY_FLOW_NEXT) {
		VECTOR_PUSH(&replay->waiting, entry->site);
	} else if (entry->kind == ENTRY_FLOW_IN || entry->kind == ENTRY_FLOW_OUT) {
		add_flow(replay, entry->kind == ENTRY_FLOW_IN ? EVENT_FLOW_IN : EVENT_FLOW_OUT,
			 entry->time, entry->site);
	} else {
		bool counter = entry->kind == ENTRY_COUNTER;
		batch_add(&replay->batch,
			  (struct event){ .time = entry->time,
					  .kind = counter ? EVENT_COUNTER : EVENT_MARK,
					  .value = counter ? entry->value : 0,
					  .site = replay->stored->sites[entry->site],
					  .args = args_of(replay, entry) });
	}
}

static void replay_track(struct replay *replay, const struct entries *entries)
{
	for (size_t i = 0; i < entries->count && !replay->batch.sink->stop; i++) {
		if (LIKELY(entries->items[i].kind <= ENTRY_UNFINISHED))
			begin_slice(replay, &entries->items[i]);
		else
			add_point(replay, &entries->items[i]);
	}
	while (replay->open.count)
		end_slice(replay);
	// No slice came for these. Outside any, they are counted with the other unlinked flows.
	while (replay->waiting.count)
		add_flow(replay, EVENT_FLOW_IN, replay->stored->source.end,
			 replay->waiting.items[--replay->waiting.count]);
	batch_flush(&replay->batch);
}

static int replay_all(struct source *source, struct sink *sink)
{
	struct stored_trace *stored = CONTAINER_OF(source, struct stored_trace, source);
	struct replay replay = { .stored = stored, .batch.sink = sink };
	stored->store.losses.count[LOSS_OVERLAP] = 0;
	for (size_t i = 0; i < stored->store.tracks.count; i++) {
		replay.batch.track = stored->first_track + (uint32_t)i;
		replay_track(&replay, &stored->store.tracks.items[i]);
	}
	free(replay.open.items);
	free(replay.waiting.items);
	return 0;
}

static void destroy(struct trace *trace)
{
	struct stored_trace *stored = CONTAINER_OF(trace, struct stored_trace, trace);
	store_deinit(&stored->store);
	free(stored->sites);
	free(stored);
}

/** Two times and two durations may each be off by half a step: of a nanosecond, or of a double. */
static int64_t slack_of(const struct store *store)
{
	double largest_us = (double)GREATER(store->end, -store->start) / 1000;
	int64_t step = store->fractional ?
			       (int64_t)((nextafter(largest_us, INFINITY) - largest_us) * 1000) :
			       0;
	return 2 * (step + store->rounded);
}

struct error *store_load(struct input *input, const struct load_options *options,
			 store_reader *read, struct trace **ret)
{
	struct stored_trace *stored = allocate(1, sizeof(*stored));
	struct store *store = &stored->store;
	store_init(store, options->keep_args);
	struct error *err = read(input, options, store);
	if (err) {
		destroy(&stored->trace);
		return err;
	}

	must(!store->catalog.exhausted);
	store_finish(store, options->threads);
	stored->slack = slack_of(store);
	stored->source = (struct source){ replay_all, store->start, store->end };
	stored->trace = (struct trace){
		.path = format("%s", input->name),
		.source = &stored->source,
		.events = 2 * store->entries,
		.losses = &store->losses,
		.warnings = store->warnings,
		.clock_base = store->clock_base,
		.incomplete = store->incomplete,
		.unlikely = store->unlikely,
		.why_empty = store->why_empty,
		.destroy = destroy,
	};
	store->warnings = (struct strings){ 0 };
	*ret = &stored->trace;
	return NULL;
}

static uint32_t adopt_string(struct catalog *catalog, const struct store *store, uint32_t id)
{
	return id ? lvr_catalog_add_string(catalog, catalog_string(&store->catalog, id)) : 0;
}

static uint32_t adopt_site(struct catalog *catalog, const struct store *store, uint32_t id)
{
	const struct site *own = catalog_site(&store->catalog, id);
	struct store_name name = { .file = own->file, .line = own->line };
	if (!own->file && own->name < BUFFER_COUNT(&store->names, struct store_name))
		name = BUFFER_ITEMS(&store->names, struct store_name)[own->name];
	struct site site = { .line = name.line };
	site.name = own->name ? adopt_string(catalog, store, own->name) :
				lvr_catalog_add_string(catalog, STR("(unnamed)"));
	site.file = adopt_string(catalog, store, name.file);
	site.category = adopt_string(catalog, store, own->category);
	return lvr_catalog_add_site(catalog, site);
}

/** What each of its stacks is in the other catalog. To be freed. */
static uint32_t *adopt_stacks(struct catalog *catalog, const struct stored_trace *stored)
{
	const struct store *store = &stored->store;
	uint32_t *stacks = allocate(catalog_stack_count(&store->catalog), sizeof(*stacks));
	for (uint32_t stack = 1; stack < catalog_stack_count(&store->catalog); stack++) {
		struct stack_frame frame = *catalog_frame(&store->catalog, stack);
		frame.caller = stacks[frame.caller];
		frame.function = stored->sites[frame.function];
		frame.file = adopt_string(catalog, store, frame.file);
		stacks[stack] = lvr_catalog_add_frame(catalog, frame);
	}
	return stacks;
}

static struct activity_source *adopt_activity(struct catalog *catalog, struct stored_trace *stored)
{
	struct activity_list *list = &stored->store.activity;
	if (!list->source.facts.recorded)
		return NULL;
	AUTO_FREE uint32_t *stacks = adopt_stacks(catalog, stored);
	for (size_t at = 0; at < BUFFER_COUNT(&list->events, struct activity); at++) {
		struct activity *event = &BUFFER_ITEMS(&list->events, struct activity)[at];
		const struct activity_layout *layout = &activity_layouts[event->kind];
		for (const struct activity_field *field = layout->fields;
		     field < layout->fields + layout->count; field++) {
			uint64_t value = activity_get(event, field);
			if (value && field->type == TYPE_STRING)
				activity_set(
					event, field,
					adopt_string(catalog, &stored->store, (uint32_t)value));
			else if (value && field->type == TYPE_STACK)
				activity_set(event, field, stacks[value]);
			else if (value && field->type == TYPE_TRACK)
				activity_set(event, field, value + stored->first_track);
		}
	}
	return activity_list_finish(list);
}

struct error *store_adopt(struct trace *trace, struct catalog *catalog)
{
	struct stored_trace *stored = CONTAINER_OF(trace, struct stored_trace, trace);
	struct store *store = &stored->store;
	uint32_t first_process = catalog_process_count(catalog);
	stored->first_track = catalog_track_count(catalog);

	stored->sites = allocate(intern_count(&store->catalog.sites), sizeof(uint32_t));
	for (uint32_t i = 0; i < intern_count(&store->catalog.sites); i++)
		stored->sites[i] = adopt_site(catalog, store, i);
	for (uint32_t i = 0; i < catalog_process_count(&store->catalog); i++) {
		struct process process = *catalog_process(&store->catalog, i);
		process.name = adopt_string(catalog, store, process.name);
		process.session = adopt_string(catalog, store, process.session);
		process.pid_text = adopt_string(catalog, store, process.pid_text);
		lvr_catalog_add_process(catalog, process);
	}
	for (uint32_t i = 0; i < catalog_track_count(&store->catalog); i++) {
		struct track track = *catalog_track(&store->catalog, i);
		track.process += first_process;
		track.name = adopt_string(catalog, store, track.name);
		track.tid_text = adopt_string(catalog, store, track.tid_text);
		lvr_catalog_add_track(catalog, track);
	}
	trace_set_activity(trace, adopt_activity(catalog, stored));
	trace->weight = store->catalog.weight;
	trace->weight.name = adopt_string(catalog, store, trace->weight.name);
	must(!catalog->exhausted);
	lvr_catalog_deinit(&store->catalog);
	lvr_buffer_deinit(&store->names);
	return NULL;
}
