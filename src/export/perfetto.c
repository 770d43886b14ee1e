#include "export/perfetto.h"

#include "export/drawing.h"
#include "export/proto.h"
#include "trace/activity/fields.h"
#include "trace/args.h"
#include "trace/nomalloc/lookahead.h"
#include "util/memory.h"
#include "util/min_tree.h"
#include "util/number.h"

// Field numbers and values, from protos/perfetto/trace/ in Perfetto's source.
enum { TRACE_PACKET = 1 };
enum {
	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,
};
enum { SEQUENCE_STATE_CLEARED = 1, SEQUENCE_NEEDS_STATE = 2 };
enum {
	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,
	TRACK_PARENT_UUID = 5,
	TRACK_COUNTER = 8,
	TRACK_DESCRIPTION = 14,
};
enum { PROCESS_PID = 1, PROCESS_NAME = 6, PROCESS_LABELS = 8 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum {
	TRACK_EVENT_CATEGORY_IIDS = 3,
	TRACK_EVENT_ANNOTATIONS = 4,
	TRACK_EVENT_LEGACY = 6,
	TRACK_EVENT_TYPE = 9,
	TRACK_EVENT_NAME_IID = 10,
	TRACK_EVENT_TRACK_UUID = 11,
	TRACK_EVENT_SOURCE_IID = 34,
	TRACK_EVENT_DOUBLE_VALUE = 44,
};
enum { TYPE_SLICE_BEGIN = 1, TYPE_SLICE_END = 2, TYPE_INSTANT = 3, TYPE_COUNTER = 4 };
enum { INTERNED_CATEGORIES = 1, INTERNED_NAMES = 2, INTERNED_SOURCES = 4 };
enum { ENTRY_IID = 1, ENTRY_TEXT = 2, SOURCE_LINE = 4 };
enum {
	ANNOTATION_BOOL = 2,
	ANNOTATION_INT = 4,
	ANNOTATION_DOUBLE = 5,
	ANNOTATION_STRING = 6,
	ANNOTATION_NAME = 10
};
enum { LEGACY_PHASE = 2, LEGACY_UNSCOPED_ID = 6, LEGACY_BIND_TO_ENCLOSING = 12 };

enum track_kind { KIND_PROCESS, KIND_THREAD, KIND_COUNTER, KIND_LANE, KIND_DRAWN };

struct placed {
	size_t lane;
	int64_t end; // Within its parent's.
};

struct perfetto {
	struct sink sink;
	struct canvas canvas;
	uint64_t flows; // The greatest id among the zones', after which the wake-ups' come.
	struct out *out;
	const struct catalog *catalog;
	int64_t origin;
	struct buffer packet;
	struct intern uuids;
	struct buffer sites_seen; // A byte each.
	uint32_t track;
	// Slices on one of Perfetto's tracks must nest, so one that overlaps another gets a lane.
	VECTOR(uint64_t) lanes; // Their uuids, for this track. The first is its own.
	struct min_tree busy_until; // By lane.
	VECTOR(struct placed) open;
	uint32_t lanes_made;
};

static size_t open_packet(struct perfetto *writer, unsigned flags)
{
	size_t opened = proto_open(&writer->packet, TRACE_PACKET);
	proto_integer(&writer->packet, PACKET_SEQUENCE_ID, 1);
	if (flags)
		proto_integer(&writer->packet, PACKET_SEQUENCE_FLAGS, flags);
	return opened;
}

static void close_packet(struct perfetto *writer, size_t opened)
{
	proto_close(&writer->packet, opened);
	out_bytes(writer->out, writer->packet.data, writer->packet.size);
	writer->packet.size = 0;
}

static void put_string(struct perfetto *writer, unsigned field, uint32_t string)
{
	if (string)
		proto_string(&writer->packet, field, catalog_string(writer->catalog, string));
}

/** Number a track, and describe it if it is new. `id` is a thread's track, a counter's name or a
 * lane's number. */
static uint64_t describe(struct perfetto *writer, enum track_kind kind, uint64_t parent,
			 uint32_t id)
{
	const struct track *track = catalog_track(writer->catalog, writer->track);
	const struct process *process = catalog_process(writer->catalog, track->process);
	uint32_t key[3] = { kind, track->process, id }, known = intern_count(&writer->uuids);
	uint32_t index = intern_number(&writer->uuids, STR_OF(key));
	if (index < known)
		return (uint64_t)index + 1;

	struct buffer *packet = &writer->packet;
	size_t opened = open_packet(writer, 0);
	size_t descriptor = proto_open(packet, PACKET_TRACK_DESCRIPTOR), detail;
	proto_integer(packet, TRACK_UUID, (uint64_t)index + 1);
	if (kind == KIND_PROCESS) {
		detail = proto_open(packet, TRACK_PROCESS);
		proto_integer(packet, PROCESS_PID, (uint64_t)process->pid);
		put_string(writer, PROCESS_NAME, process->name);
		put_string(writer, PROCESS_LABELS, process->session);
	} else if (kind == KIND_THREAD) {
		detail = proto_open(packet, TRACK_THREAD);
		proto_integer(packet, THREAD_PID, (uint64_t)process->pid);
		proto_integer(packet, THREAD_TID, (uint64_t)track->tid);
		put_string(writer, THREAD_NAME, track->name);
	} else {
		proto_integer(packet, TRACK_PARENT_UUID, parent);
		if (kind == KIND_DRAWN) {
			proto_string(packet, TRACK_NAME,
				     str_from(drawn_lane_names[id % DRAWN_LANES]));
			proto_string(packet, TRACK_DESCRIPTION, STR(DRAWING_CATEGORY));
		} else {
			put_string(writer, TRACK_NAME, kind == KIND_COUNTER ? id : track->name);
		}
		detail = kind == KIND_COUNTER ? proto_open(packet, TRACK_COUNTER) : 0;
	}
	if (detail)
		proto_close(packet, detail);
	proto_close(packet, descriptor);
	close_packet(writer, opened);
	return (uint64_t)index + 1;
}

static void intern_entry(struct perfetto *writer, unsigned field, uint32_t site, uint32_t text,
			 uint32_t line)
{
	size_t entry = proto_open(&writer->packet, field);
	proto_integer(&writer->packet, ENTRY_IID, (uint64_t)site + 1);
	proto_string(&writer->packet, ENTRY_TEXT, catalog_string(writer->catalog, text));
	if (line)
		proto_integer(&writer->packet, SOURCE_LINE, line);
	proto_close(&writer->packet, entry);
}

/** A site's name, category and source line are sent once, all under its number plus 1. */
static void intern_site(struct perfetto *writer, uint32_t id)
{
	if (id >= writer->sites_seen.size)
		must(lvr_buffer_resize(&writer->sites_seen, (size_t)id + 1));
	if (writer->sites_seen.data[id])
		return;
	writer->sites_seen.data[id] = 1;

	const struct site *site = catalog_site(writer->catalog, id);
	size_t interned = proto_open(&writer->packet, PACKET_INTERNED_DATA);
	intern_entry(writer, INTERNED_NAMES, id, site->name, 0);
	if (site->category)
		intern_entry(writer, INTERNED_CATEGORIES, id, site->category, 0);
	if (site->file)
		intern_entry(writer, INTERNED_SOURCES, id, site->file, site->line);
	proto_close(&writer->packet, interned);
}

static void put_arg(void *packet, const struct arg *arg)
{
	size_t annotation = proto_open(packet, TRACK_EVENT_ANNOTATIONS);
	proto_string(packet, ANNOTATION_NAME, arg->key);
	if (arg->kind == ARG_TEXT)
		proto_string(packet, ANNOTATION_STRING, arg->text);
	else if (arg->kind == ARG_NULL)
		proto_string(packet, ANNOTATION_STRING, STR("null"));
	else if (arg->kind == ARG_REAL)
		proto_double(packet, ANNOTATION_DOUBLE, arg->real);
	else
		proto_integer(packet, arg->kind == ARG_BOOLEAN ? ANNOTATION_BOOL : ANNOTATION_INT,
			      (uint64_t)arg->integer);
	proto_close(packet, annotation);
}

static void put_named(struct perfetto *writer, const struct event *event)
{
	const struct site *site = catalog_site(writer->catalog, event->site);
	struct buffer *packet = &writer->packet;
	uint64_t iid = (uint64_t)event->site + 1;

	proto_integer(packet, TRACK_EVENT_NAME_IID, iid);
	if (site->category)
		proto_integer(packet, TRACK_EVENT_CATEGORY_IIDS, iid);
	if (site->file)
		proto_integer(packet, TRACK_EVENT_SOURCE_IID, iid);
	args_visit(event->args, put_arg, packet);
	if (event->unfinished)
		args_visit(ARGS_OF_UNFINISHED, put_arg, packet);
}

static void add_lane(struct perfetto *writer, enum track_kind kind, uint64_t parent)
{
	uint64_t uuid = describe(writer, kind, parent,
				 kind == KIND_LANE ? writer->lanes_made++ : writer->track);
	VECTOR_PUSH(&writer->lanes, uuid);
	min_tree_set(&writer->busy_until, writer->lanes.count - 1, INT64_MIN);
}

static uint64_t lane_of(struct perfetto *writer, struct event *event)
{
	struct placed around =
		writer->open.count ? VECTOR_LAST(&writer->open) : (struct placed){ 0, INT64_MAX };
	size_t lane = around.lane;
	event->time = LESSER(event->time, around.end);
	if (event->kind == EVENT_BEGIN) {
		lane = LESSER(min_tree_find(&writer->busy_until, around.lane, event->time),
			      writer->lanes.count);
		if (lane == writer->lanes.count)
			add_lane(writer, KIND_LANE, writer->lanes.items[0]);
		VECTOR_PUSH(&writer->open, (struct placed){ lane, LESSER(event->end, around.end) });
	}
	if (event->kind == EVENT_END) {
		writer->open.count--;
		min_tree_set(&writer->busy_until, lane, event->time);
	}
	return writer->lanes.items[lane];
}

/** The newer flow ids go on a slice's beginning, which may come before the flow leaves its source.
 */
static void put_flow(struct buffer *packet, const struct event *event)
{
	size_t legacy = proto_open(packet, TRACK_EVENT_LEGACY);
	proto_integer(packet, LEGACY_PHASE, event->kind == EVENT_FLOW_OUT ? 's' : 'f');
	proto_integer(packet, LEGACY_UNSCOPED_ID, event->flow);
	proto_integer(packet, LEGACY_BIND_TO_ENCLOSING, 1);
	proto_close(packet, legacy);
}

static void put_event(struct perfetto *writer, uint64_t uuid, const struct event *event)
{
	static const uint8_t types[] = { [EVENT_BEGIN] = TYPE_SLICE_BEGIN,
					 [EVENT_END] = TYPE_SLICE_END,
					 [EVENT_MARK] = TYPE_INSTANT,
					 [EVENT_COUNTER] = TYPE_COUNTER };
	struct buffer *packet = &writer->packet;
	bool named = event->kind == EVENT_BEGIN || event->kind == EVENT_MARK;
	if (event->kind == EVENT_COUNTER)
		uuid = describe(writer, KIND_COUNTER, describe(writer, KIND_PROCESS, 0, 0),
				catalog_site(writer->catalog, event->site)->name);

	size_t opened = open_packet(writer, SEQUENCE_NEEDS_STATE);
	proto_integer(packet, PACKET_TIMESTAMP, (uint64_t)(event->time - writer->origin));
	if (named)
		intern_site(writer, event->site);
	size_t body = proto_open(packet, PACKET_TRACK_EVENT);
	proto_integer(packet, TRACK_EVENT_TRACK_UUID, uuid);
	if (event->kind < ARRAY_SIZE(types))
		proto_integer(packet, TRACK_EVENT_TYPE, types[event->kind]);
	else
		put_flow(packet, event);
	if (named)
		put_named(writer, event);
	if (event->kind == EVENT_COUNTER)
		proto_double(packet, TRACK_EVENT_DOUBLE_VALUE, event->value);
	proto_close(packet, body);
	close_packet(writer, opened);
}

static void take(struct sink *sink, uint32_t track, struct event *events, size_t count)
{
	struct perfetto *writer = CONTAINER_OF(sink, struct perfetto, sink);
	if (track != writer->track) {
		writer->track = track;
		writer->lanes.count = 0;
		min_tree_deinit(&writer->busy_until);
		add_lane(writer,
			 catalog_track(writer->catalog, track)->async ? KIND_LANE : KIND_THREAD,
			 describe(writer, KIND_PROCESS, 0, 0));
	}
	for (size_t i = 0; i < count; i++) {
		put_event(writer, lane_of(writer, &events[i]), &events[i]);
		if (events[i].kind == EVENT_FLOW_OUT)
			writer->flows = GREATER(writer->flows, events[i].flow);
	}
	sink->stop = writer->out->error;
}

static void draw(struct canvas *canvas, uint32_t track, enum drawn_lane lane,
		 const struct event *drawn)
{
	struct perfetto *writer = CONTAINER_OF(canvas, struct perfetto, canvas);
	struct event event = *drawn;
	event.time = GREATER(event.time, writer->origin);
	if (event.kind > EVENT_END)
		event.flow += writer->flows;
	writer->track = track;
	uint64_t thread =
		describe(writer, KIND_THREAD, describe(writer, KIND_PROCESS, 0, 0), track);
	put_event(writer, describe(writer, KIND_DRAWN, thread, track * DRAWN_LANES + lane), &event);
}

int perfetto_write(struct out *out, struct catalog *catalog, struct source *source,
		   struct activity_source *activity, struct losses *losses)
{
	struct perfetto writer = {
		.sink.take = take,
		.canvas.draw = draw,
		.out = out,
		.catalog = catalog,
		.origin = source->start,
		.track = UINT32_MAX,
	};
	close_packet(&writer, open_packet(&writer, SEQUENCE_STATE_CLEARED));
	int error = lvr_lookahead_replay(source, &writer.sink, losses);
	draw_activity(&writer.canvas, catalog, activity);
	lvr_buffer_deinit(&writer.packet);
	lvr_buffer_deinit(&writer.sites_seen);
	lvr_intern_deinit(&writer.uuids);
	free(writer.lanes.items);
	min_tree_deinit(&writer.busy_until);
	free(writer.open.items);
	return error;
}

bool perfetto_recognize(struct str head)
{
	// Nothing but packets, each a key byte and a varint of its size.
	size_t at = 0, packets = 0;
	for (; at < head.size; packets++) {
		if (head.data[at++] != (TRACE_PACKET << 3 | 2))
			return false;
		size_t size = 0;
		for (unsigned shift = 0, more = 1; more && at < head.size && shift < 35;
		     shift += 7) {
			size |= (size_t)(head.data[at] & 0x7f) << shift;
			more = head.data[at++] & 0x80;
		}
		at += size;
	}
	return at == head.size || (packets > 1 && head.size == FILE_HEAD_MAX);
}
