/* Track events: slices, instants, counters and flows. */
#include "import/perfetto/state.h"

#include "import/chrome_store.h"
#include "util/nomalloc/sort.h"
#include "util/number.h"

#include <inttypes.h>
#include <stdio.h>

#define NS_PER_US 1000
#define CATEGORIES_MAX 16 // Of one event.

enum { TYPE_BEGIN = 1, TYPE_END = 2, TYPE_INSTANT = 3, TYPE_COUNTER = 4 };
enum { FLOW_IN = 1, FLOW_OUT = 2 };

/** An event on its way in. */
struct arrival {
	struct perfetto *reader;
	const struct sequence *sequence;
	const Pf__TrackEvent *event;
	int64_t time;
	uint32_t track;
};

static bool from_us(int64_t us, int64_t *ret)
{
	return !__builtin_mul_overflow(us, NS_PER_US, ret) && *ret >= 0 && *ret <= TIME_MAX;
}

static bool time_of(struct perfetto *reader, struct sequence *sequence, const Pf__Packet *packet,
		    int64_t *ret)
{
	const uint32_t monotonic = 3; // The clock of the older fields, which are in microseconds.
	const Pf__TrackEvent *event = packet->track_event;
	uint32_t clock = packet->has_clock ? packet->clock : sequence->default_clock;
	if (!event->has_delta_us && !event->has_absolute_us)
		return packet->has_timestamp &&
		       clocks_convert(reader, sequence, clock ? clock : CLOCK_BOOT,
				      packet->timestamp, ret);
	sequence->time_us = add_ns(sequence->time_us, event->delta_us);
	int64_t ns;
	if (!from_us(event->has_absolute_us ? event->absolute_us : sequence->time_us, &ns))
		return false;
	if (!clocks_convert(reader, sequence, monotonic, (uint64_t)ns, ret))
		*ret = ns;
	return true;
}

static uint32_t interned(const struct arrival *in, enum interned_kind kind, uint64_t id)
{
	return interned_find(in->reader, in->sequence, kind, id);
}

static uint32_t category_of(const struct arrival *in)
{
	struct store *store = in->reader->store;
	const Pf__TrackEvent *event = in->event;
	if (event->n_category_ids == 1 && !event->n_categories)
		return interned(in, INTERNED_CATEGORY, event->category_ids[0]);
	AUTO_FREE char *all = NULL;
	for (size_t i = 0; i < LESSER(event->n_category_ids + event->n_categories, CATEGORIES_MAX);
	     i++) {
		struct str one =
			i < event->n_category_ids ?
				catalog_string(&store->catalog, interned(in, INTERNED_CATEGORY,
									 event->category_ids[i])) :
				str_of_bytes(event->categories[i - event->n_category_ids]);
		format_append(&all, "%s%.*s", i ? "," : "", (int)one.size, one.data);
	}
	return store_string(store, str_from(all));
}

static struct site site_of(const struct arrival *in)
{
	struct store *store = in->reader->store;
	const Pf__TrackEvent *event = in->event;
	uint64_t name_id =
		!event->has_name_id && event->legacy ? event->legacy->name_id : event->name_id;
	struct site site = { .name = event->has_name ?
					     store_string(store, str_of_bytes(event->name)) :
					     interned(in, INTERNED_NAME, name_id),
			     .category = category_of(in) };
	if (event->source) {
		site.file = store_string(store, str_of_bytes(event->source->file));
		site.line = event->source->line;
	} else if (event->has_source_id) {
		site.file = interned(in, INTERNED_FILE, event->source_id);
		site.line = interned(in, INTERNED_LINE, event->source_id);
	}
	return site;
}

static void add_value(const struct arrival *in, uint64_t uuid, double value)
{
	struct perfetto *reader = in->reader;
	struct described_track *track = tracks_find(reader, uuid);
	reader->stateless += track->kind != TRACK_COUNTER;
	// A thread's own CPU time and instructions come with each of its slices, and are no series.
	if (track->kind != TRACK_COUNTER || track->is_builtin)
		return;
	value *= track->multiplier;
	if (track->is_incremental) {
		uint64_t key[] = { uuid, in->sequence->generation };
		value = *KEYED(&reader->sums, &reader->sum_keys, key) += value;
	}
	uint32_t site =
		lvr_catalog_add_site(&reader->store->catalog, (struct site){ .name = track->name });
	store_add_entry(reader->store, tracks_place(reader, track), ENTRY_COUNTER, in->time, 0,
			site, 0)
		->value = value;
}

static void add_extra_values(const struct arrival *in)
{
	const Pf__TrackEvent *event = in->event;
	const struct sequence *sequence = in->sequence;
	const uint64_t *tracks =
		event->n_extra_tracks ? event->extra_tracks : sequence->extra_tracks.items;
	size_t count = event->n_extra_tracks ? event->n_extra_tracks : sequence->extra_tracks.count;
	for (size_t i = 0; i < LESSER(count, event->n_extra_values); i++)
		add_value(in, tracks[i], (double)event->extra_values[i]);
	tracks = event->n_extra_real_tracks ? event->extra_real_tracks :
					      sequence->extra_real_tracks.items;
	count = event->n_extra_real_tracks ? event->n_extra_real_tracks :
					     sequence->extra_real_tracks.count;
	for (size_t i = 0; i < LESSER(count, event->n_extra_real_values); i++)
		add_value(in, tracks[i], event->extra_real_values[i]);
}

static void add_flow_steps(const struct arrival *in, const uint64_t *ids, size_t count, bool ends)
{
	for (size_t i = 0; i < count; i++)
		VECTOR_PUSH(&in->reader->flow_steps,
			    (struct flow_step){ ids[i], in->time, in->track, ends });
	in->reader->store->held_bytes +=
		count * (sizeof(struct flow_step) + 2 * sizeof(struct entry));
}

/** lever's export ends the annotations of an unfinished zone with one that says so. */
static bool is_unfinished(const Pf__TrackEvent *event)
{
	const struct str mark = STR("\x52\x0a"
				    "unfinished"
				    "\x10\x01");
	return event->n_annotations &&
	       str_equal(str_of_bytes(event->annotations[event->n_annotations - 1]), mark);
}

static void add_edge(const struct arrival *in, enum entry_kind kind)
{
	struct store *store = in->reader->store;
	const Pf__TrackEvent *event = in->event;
	bool unfinished = kind == ENTRY_BEGIN && is_unfinished(event);
	struct str args =
		annotations_as_args(in->reader, in->sequence, event->annotations,
				    store->keep_args ? event->n_annotations - unfinished : 0);
	// An end closes the innermost slice, whatever it is called.
	uint32_t site = kind == ENTRY_END ? 0 : lvr_catalog_add_site(&store->catalog, site_of(in));
	int64_t span = kind == ENTRY_MARK ? SPAN_POINT : unfinished ? SPAN_UNFINISHED : 0;
	store_add_entry(store, in->track, kind, in->time, span, site,
			args.size ? store_add_args(store, 0, args) : 0);
}

static uint32_t parser_string(const struct arrival *in, uint32_t string)
{
	return intern_number(&in->reader->parser.strings,
			     catalog_string(&in->reader->store->catalog, string));
}

static uint32_t parser_id(const struct arrival *in, uint64_t id)
{
	char digits[sizeof("0x") + 2 * sizeof(id)];
	snprintf(digits, sizeof(digits), "0x%" PRIx64, id);
	return intern_number(&in->reader->parser.strings, str_from(digits));
}

/** It means what it would in Chrome's JSON. */
static void add_legacy(const struct arrival *in)
{
	struct store *store = in->reader->store;
	struct parser *parser = &in->reader->parser;
	const Pf__TrackEvent__Legacy *legacy = in->event->legacy;
	const struct track *track = catalog_track(&store->catalog, in->track);
	struct parsed_event event = {
		.phase = (char)legacy->phase,
		.ts = in->time,
		.tid = track->tid,
		.pid = catalog_process(&store->catalog, track->process)->pid
	};
	parser_clear(parser);
	struct site site = site_of(in);
	event.name = parser_string(in, site.name);
	event.category = parser_string(in, site.category);
	event.scope = intern_number(&parser->strings, str_of_bytes(legacy->scope));
	if (legacy->has_unscoped_id || legacy->has_local_id || legacy->has_global_id)
		event.id =
			parser_id(in, legacy->unscoped_id | legacy->local_id | legacy->global_id);
	event.bind_id = legacy->has_bind_id ? parser_id(in, legacy->bind_id) : 0;
	event.args_size =
		(uint32_t)annotations_as_args(in->reader, in->sequence, in->event->annotations,
					      in->event->n_annotations)
			.size;
	event.flags =
		PARSED_TS |
		(legacy->has_duration_us && from_us(legacy->duration_us, &event.dur) ? PARSED_DUR :
										       0) |
		(legacy->has_local_id ? PARSED_LOCAL_ID : 0) |
		(legacy->binds_to_enclosing ? PARSED_BIND_ENCLOSING : 0) |
		(legacy->flow_direction & FLOW_IN ? PARSED_FLOW_IN : 0) |
		(legacy->flow_direction & FLOW_OUT ? PARSED_FLOW_OUT : 0);
	VECTOR_PUSH(&parser->events, event);
	chrome_store_events_on(store, parser, in->track);
}

/** False if the event only draws a profile, for viewers. */
static bool place(struct arrival *in, uint64_t uuid)
{
	const Pf__TrackEvent__Legacy *legacy = in->event->legacy;
	struct store *store = in->reader->store;
	struct described_track *track = uuid ? tracks_find(in->reader, uuid) : NULL;
	int64_t pid = track ? track->pid : in->sequence->pid;
	if (track && track->kind == TRACK_DRAWN)
		return false;
	if (legacy && (legacy->has_pid || legacy->has_tid))
		in->track = store_thread(store, legacy->has_pid ? legacy->pid : pid,
					 legacy->has_tid ? legacy->tid : legacy->pid);
	else
		in->track = track ? tracks_place(in->reader, track) :
				    store_thread(store, pid, in->sequence->tid);
	return true;
}

void events_take(struct perfetto *reader, struct sequence *sequence, const Pf__Packet *packet)
{
	const Pf__TrackEvent *event = packet->track_event;
	struct arrival in = { .reader = reader, .sequence = sequence, .event = event };
	uint64_t uuid = event->has_track ? event->track : sequence->default_track;
	if (!time_of(reader, sequence, packet, &in.time)) {
		reader->unplaced++;
		return;
	}
	if (!place(&in, uuid)) {
		reader->has_drawing = true;
		return;
	}
	add_extra_values(&in);
	if (event->type == TYPE_COUNTER)
		add_value(&in, uuid,
			  event->has_real_value ? event->real_value : (double)event->value);
	else if (event->type >= TYPE_BEGIN && event->type <= TYPE_INSTANT)
		add_edge(&in, event->type == TYPE_BEGIN ? ENTRY_BEGIN :
			      event->type == TYPE_END	? ENTRY_END :
							  ENTRY_MARK);
	else if (event->legacy && event->legacy->phase)
		add_legacy(&in);
	else
		reader->store->losses.count[LOSS_UNSUPPORTED]++;
	add_flow_steps(&in, event->flows, event->n_flows, false);
	add_flow_steps(&in, event->old_flows, event->n_old_flows, false);
	add_flow_steps(&in, event->ended_flows, event->n_ended_flows, true);
	add_flow_steps(&in, event->old_ended_flows, event->n_old_ended_flows, true);
}

static int by_flow_and_time(const void *left, const void *right)
{
	const struct flow_step *a = left, *b = right;
	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->time, b->time);
}

/** A flow passes through the slices that have its id, in order of time, until one ends it. */
void events_link_flows(struct perfetto *reader)
{
	struct store *store = reader->store;
	struct flow_step *steps = reader->flow_steps.items;
	AUTO_FREE struct flow_step *spare = allocate(reader->flow_steps.count / 2, sizeof(*spare));
	sort_items(steps, reader->flow_steps.count, sizeof(*steps), by_flow_and_time, spare);
	for (size_t i = 1; i < reader->flow_steps.count; i++) {
		const struct flow_step *from = &steps[i - 1], *to = &steps[i];
		if (from->id != to->id || from->ends)
			continue;
		uint32_t number = intern_number(&store->flow_keys, STR_OF(i));
		store_add_entry(store, from->track, ENTRY_FLOW_OUT, from->time, SPAN_POINT, number,
				0);
		store_add_entry(store, to->track, ENTRY_FLOW_IN, to->time, SPAN_POINT, number, 0);
	}
}
