#include "format/lanes.h"

#include "format/checksum.h"
#include "format/fields.h"
#include "format/reader.h"
#include "format/stored.h"
#include "util/nomalloc/sort.h"

#include <errno.h>

#define FIRST_LANE_TID (1 << 22) // No thread has one this high.
#define ROWS_MAX 64 // Tracks for one lane. Beyond them, spans overlap on the last.
#define NESTING_MAX 16

struct lane_key {
	uint32_t process, id;
};

struct lane {
	uint32_t name;
	uint32_t flags;
};

struct held_span {
	int64_t start, end;
	uint64_t id, cause;
	uint64_t fields; // An offset, which also keeps the order of recording.
	uint32_t fields_size;
	uint32_t site;
	uint32_t process; // In the catalog.
	uint32_t lane;
	uint32_t track;
	uint32_t depth;
};

const char *lvr_args_batch_write(struct args_batch *batch, uint64_t id, uint64_t cause,
				 struct str fields)
{
	if (batch->text.size + FIELDS_JSON_MAX > OUT_CAPACITY)
		batch_flush(&batch->batch);
	if (!batch->batch.count)
		batch->text.size = 0;
	const char *args = batch->text.data + batch->text.size;
	lvr_fields_write(&batch->text, id, cause, fields);
	return args;
}

static uint32_t add_lane(struct lanes *lanes, struct lane_key key, struct lane lane)
{
	uint32_t known = intern_count(&lanes->keys), i = lvr_intern_add(&lanes->keys, STR_OF(key));
	return i == known && !BUFFER_PUSH(&lanes->definitions, lane) ? INTERN_NONE : i;
}

bool lvr_lanes_define(struct reader *reader, const struct site_block *block)
{
	struct lane lane = { lvr_catalog_add_string(reader->catalog, site_block_name(block)),
			     (uint32_t)block->position };
	return add_lane(&reader->lanes, (struct lane_key){ block->process, block->id }, lane) !=
	       INTERN_NONE;
}

/** A lane whose definition was lost has no name, but keeps its spans. */
static uint32_t find_lane(struct reader *reader, uint32_t process, uint32_t id)
{
	struct lane_key key = { process, id };
	do {
		uint32_t i = lvr_intern_find(&reader->lanes.keys, STR_OF(key));
		if (i != INTERN_NONE)
			return i;
	} while (lvr_reader_inherits(reader, &key.process, id));
	return add_lane(&reader->lanes, (struct lane_key){ process, id }, (struct lane){ 0 });
}

static uint64_t flow_of(uint32_t process, uint64_t id)
{
	return lvr_checksum(&id, sizeof(id), 1ull << 32 | process) | 1;
}

uint64_t lvr_lanes_flow_from(const struct lanes *lanes, uint32_t process, uint64_t id)
{
	uint64_t flow = flow_of(process, id);
	return lvr_intern_find(&lanes->causes, STR_OF(flow)) == INTERN_NONE ? 0 : flow;
}

static bool hold(struct reader *reader, const struct reader_stream *stream,
		 const struct stored *stored)
{
	struct lanes *lanes = &reader->lanes;
	struct span_head head;
	if (stored->name.size < sizeof(head))
		return true;
	memcpy(&head, stored->name.data, sizeof(head));
	int64_t start = (int64_t)stored->value;
	if (start < 0 || head.end < start || head.end > TIME_MAX) {
		reader->losses.count[LOSS_BAD_SPAN]++;
		return true;
	}

	struct held_span span = {
		.start = start,
		.end = head.end,
		.id = head.id,
		.cause = head.cause,
		.fields = lanes->fields.size,
		.fields_size = (uint32_t)(stored->name.size - sizeof(head)),
		.site = stored->id ? lvr_reader_site(reader, stream->process, stored->id) : 0,
		.process = catalog_track(reader->catalog, stream->track)->process,
		.lane = find_lane(reader, stream->process, head.lane),
	};
	reader->source.start = LESSER(reader->source.start, span.start);
	reader->source.end = GREATER(reader->source.end, span.end);
	uint64_t flow = flow_of(span.process, span.cause);
	// One byte more, so that no two spans have the same offset.
	return span.lane != INTERN_NONE && BUFFER_PUSH(&lanes->spans, span) &&
	       lvr_buffer_append(&lanes->fields, stored->name.data + sizeof(head),
				 span.fields_size + 1) &&
	       (!span.cause || lvr_intern_add(&lanes->causes, STR_OF(flow)) != INTERN_NONE);
}

static int collect_stream(struct reader *reader, const struct reader_stream *stream,
			  struct buffer *storage)
{
	for (size_t i = 0; i < stream->chunk_count; i++) {
		const struct reader_chunk *entry = &BUFFER_ITEMS(
			&reader->chunks, struct reader_chunk)[stream->first_chunk + i];
		const struct chunk_block *chunk = lvr_reader_load(reader, entry, storage);
		if (!chunk)
			return errno;
		const uint8_t *p = chunk_events(chunk), *end = (const uint8_t *)chunk + entry->size;
		for (struct stored stored; p < end && (p = stored_parse(p, end, &stored)) <= end;) {
			if (stored.type == RECORD_SPAN && !hold(reader, stream, &stored))
				return ENOMEM;
		}
	}
	return 0;
}

static int by_time(const struct held_span *a, const struct held_span *b)
{
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(b->end, a->end) : COMPARE(a->fields, b->fields);
}

static int by_lane(const void *left, const void *right)
{
	const struct held_span *a = left, *b = right;
	if (a->process != b->process)
		return COMPARE(a->process, b->process);
	return a->lane != b->lane ? COMPARE(a->lane, b->lane) : by_time(a, b);
}

static int by_track(const void *left, const void *right)
{
	const struct held_span *a = left, *b = right;
	return a->track != b->track ? COMPARE(a->track, b->track) : by_time(a, b);
}

struct row {
	uint32_t track;
	uint32_t depth;
	int64_t ends[NESTING_MAX];
};

static bool fits_row(struct row *row, const struct held_span *span, bool nests)
{
	while (row->depth && row->ends[row->depth - 1] <= span->start)
		row->depth--;
	return !row->depth ||
	       (nests && row->depth < NESTING_MAX && span->end <= row->ends[row->depth - 1]);
}

/** Put each span of one lane on the first track where it overlaps no other. */
static void place(struct reader *reader, struct held_span *spans, size_t count, struct row *rows,
		  int64_t *tid)
{
	struct lane lane = BUFFER_ITEMS(&reader->lanes.definitions, struct lane)[spans->lane];
	size_t used = 0;
	for (struct held_span *span = spans; span < spans + count; span++) {
		size_t i = 0;
		while (i < used && !fits_row(&rows[i], span, lane.flags & LANE_NESTS))
			i++;
		if (i == ROWS_MAX) {
			rows[--i].depth = 0;
			reader->losses.count[LOSS_OVERLAP]++;
		} else if (i == used) {
			struct track track = { .tid = (*tid)++,
					       .process = span->process,
					       .name = lane.name,
					       .lane = true };
			rows[used++] = (struct row){ .track = lvr_catalog_add_track(reader->catalog,
										    track) };
		}
		span->track = rows[i].track;
		span->depth = rows[i].depth;
		rows[i].ends[rows[i].depth++] = span->end;
	}
}

int lvr_lanes_collect(struct reader *reader)
{
	struct lanes *lanes = &reader->lanes;
	struct buffer storage = { 0 };
	int error = 0;
	for (size_t i = 0; i < BUFFER_COUNT(&reader->streams, struct reader_stream) && !error; i++)
		error = collect_stream(
			reader, &BUFFER_ITEMS(&reader->streams, struct reader_stream)[i], &storage);
	if (!error && (!lvr_buffer_reserve(&storage, ROWS_MAX * sizeof(struct row)) ||
		       !sort_buffer(&lanes->spans, sizeof(struct held_span), by_lane)))
		error = ENOMEM;

	struct held_span *spans = BUFFER_ITEMS(&lanes->spans, struct held_span);
	size_t count = BUFFER_COUNT(&lanes->spans, struct held_span);
	int64_t tid = FIRST_LANE_TID;
	for (size_t first = 0, next; first < count && !error; first = next) {
		next = first + 1;
		while (next < count && spans[next].lane == spans[first].lane &&
		       spans[next].process == spans[first].process)
			next++;
		place(reader, spans + first, next - first, BUFFER_ITEMS(&storage, struct row),
		      &tid);
	}
	if (!error && !sort_buffer(&lanes->spans, sizeof(struct held_span), by_track))
		error = ENOMEM;
	lvr_buffer_deinit(&storage);
	return error;
}

static void add_flow(struct batch *batch, enum event_kind kind, int64_t time, uint64_t flow)
{
	if (flow)
		batch_add(batch, (struct event){ .time = time, .flow = flow, .kind = kind });
}

static void end_span(const struct lanes *lanes, struct args_batch *batch,
		     const struct held_span *span)
{
	struct str fields = { lanes->fields.data + span->fields, span->fields_size };
	struct event end = { .time = span->end, .site = span->site, .kind = EVENT_END };
	end.args = lvr_args_batch_write(batch, span->id, span->cause, fields);
	batch_add(&batch->batch, end);
}

void lvr_lanes_replay(struct reader *reader, struct args_batch *batch)
{
	const struct lanes *lanes = &reader->lanes;
	const struct held_span *spans = BUFFER_ITEMS(&lanes->spans, struct held_span);
	const struct held_span *open[NESTING_MAX];
	size_t count = BUFFER_COUNT(&lanes->spans, struct held_span), depth = 0;

	for (size_t i = 0; i < count && !batch->batch.sink->stop; i++) {
		const struct held_span *span = &spans[i];
		batch->batch.track = span->track;
		open[depth++] = span;
		batch_add_edge(&batch->batch, EVENT_BEGIN, span->start, span->site, false);
		add_flow(&batch->batch, EVENT_FLOW_IN, span->start,
			 span->cause ? flow_of(span->process, span->cause) : 0);
		add_flow(&batch->batch, EVENT_FLOW_OUT, span->start,
			 span->id ? lvr_lanes_flow_from(lanes, span->process, span->id) : 0);

		bool last = i + 1 == count || span[1].track != span->track;
		while (depth > (last ? 0 : span[1].depth))
			end_span(lanes, batch, open[--depth]);
		if (last)
			batch_flush(&batch->batch);
	}
}

void lvr_lanes_deinit(struct lanes *lanes)
{
	lvr_intern_deinit(&lanes->keys);
	lvr_buffer_deinit(&lanes->definitions);
	lvr_buffer_deinit(&lanes->spans);
	lvr_buffer_deinit(&lanes->fields);
	lvr_intern_deinit(&lanes->causes);
}
