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
#define DISCARDED_MIN 4096 // Spans that are worth a system call to give back.
#define CACHED 64 // Of a stream's lanes, and of its sites.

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
	uint64_t fields : 44; // An offset, which also keeps the order of recording.
	uint64_t fields_size : 16;
	uint64_t depth : 4;
	uint32_t site;
	uint32_t track;
};

struct group {
	uint32_t process; // In the catalog.
	uint32_t lane;
	size_t first, count; // In `spans`.
	size_t first_field, fields_size;
};

/** The file is read twice: to size each group, and then to put each span straight in its place. */
struct collecting {
	struct reader *reader;
	const struct reader_stream *stream;
	struct intern group_keys; // In the order of the groups, until those are sorted.
	bool sized;
	struct cached {
		uint64_t key; // An id in the file, plus 1.
		uint32_t value;
	} groups[CACHED], sites[CACHED];
};

const char *lvr_args_batch_write(struct args_batch *batch, uint64_t id, uint64_t cause,
				 struct str fields)
{
	if (batch->text.size + FIELDS_JSON_MAX > OUT_CAPACITY)
		batch_flush(&batch->batch);
	if (!batch->batch.count)
		batch->text.size = 0;
	const char *args = batch->text.data + batch->text.size;
	if (!batch->batch.sink->takes_stored_args) {
		lvr_fields_write(&batch->text, id, cause, fields);
		return args;
	}
	struct stored_args *stored = (void *)(batch->text.data + batch->text.size);
	size_t size = LESSER(fields.size, FIELDS_MAX);
	stored->nul = 0;
	stored->size = (uint16_t)size;
	stored->id = id;
	stored->cause = cause;
	// GCC would turn a memcpy() of bounded size into a string instruction, which is slower.
	if (size)
		memmove(stored->fields, fields.data, size);
	batch->text.size += sizeof(*stored) + size;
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

bool lvr_lanes_find_causes(struct lanes *lanes)
{
	const struct group *groups = BUFFER_ITEMS(&lanes->groups, struct group);
	const struct held_span *spans = BUFFER_ITEMS(&lanes->spans, struct held_span);
	for (size_t i = 0; i < BUFFER_COUNT(&lanes->groups, struct group) && !lanes->has_causes;
	     i++) {
		for (size_t k = groups[i].first; k < groups[i].first + groups[i].count; k++) {
			uint64_t flow = flow_of(groups[i].process, spans[k].cause);
			if (spans[k].cause &&
			    lvr_intern_add(&lanes->causes, STR_OF(flow)) == INTERN_NONE)
				return false;
		}
	}
	return lanes->has_causes = true;
}

/** NULL when out of memory, or for a group that the file did not have when it was sized. */
static struct group *find_group(struct collecting *all, uint32_t id)
{
	struct reader *reader = all->reader;
	struct buffer *groups = &reader->lanes.groups;
	struct cached *cached = &all->groups[id % CACHED];
	if (cached->key != id + 1ull) {
		struct lane_key key = { catalog_track(reader->catalog, all->stream->track)->process,
					find_lane(reader, all->stream->process, id) };
		struct group fresh = { .process = key.process, .lane = key.id };
		uint32_t i = lvr_intern_add(&all->group_keys, STR_OF(key));
		if (key.id == INTERN_NONE || i == INTERN_NONE ||
		    (i == BUFFER_COUNT(groups, struct group) &&
		     (all->sized || !BUFFER_PUSH(groups, fresh))))
			return NULL;
		*cached = (struct cached){ id + 1ull, i };
	}
	return &BUFFER_ITEMS(groups, struct group)[cached->value];
}

static uint32_t find_site(struct collecting *all, uint32_t id)
{
	struct cached *cached = &all->sites[id % CACHED];
	if (cached->key != id + 1ull)
		*cached = (struct cached){
			id + 1ull, id ? lvr_reader_site(all->reader, all->stream->process, id) : 0
		};
	return cached->value;
}

/** Returns 0 or an errno value. */
static int hold(struct collecting *all, const struct stored *stored)
{
	struct reader *reader = all->reader;
	struct lanes *lanes = &reader->lanes;
	struct span_head head;
	if (stored->name.size < sizeof(head))
		return 0;
	memcpy(&head, stored->name.data, sizeof(head));
	int64_t start = (int64_t)stored->value;
	if (start < 0 || head.end < start || head.end > TIME_MAX) {
		reader->losses.count[LOSS_BAD_SPAN] += all->sized;
		return 0;
	}
	struct group *group = find_group(all, head.lane);
	if (!group)
		return all->sized ? ESTALE : ENOMEM;
	size_t index = group->first + group->count++, size = stored->name.size - sizeof(head);
	size_t offset = group->first_field + group->fields_size;
	group->fields_size += size + 1; // One byte more, so that no two spans have the same offset.
	if (!all->sized)
		return 0;
	if (index >= BUFFER_COUNT(&lanes->spans, struct held_span) ||
	    offset + size > lanes->fields.size)
		return ESTALE;

	memcpy(lanes->fields.data + offset, stored->name.data + sizeof(head), size);
	BUFFER_ITEMS(&lanes->spans, struct held_span)
	[index] = (struct held_span){
		.start = start,
		.end = head.end,
		.id = head.id,
		.cause = head.cause,
		.fields = offset,
		.fields_size = size,
		.site = find_site(all, stored->id),
	};
	reader->source.start = LESSER(reader->source.start, start);
	reader->source.end = GREATER(reader->source.end, head.end);
	return 0;
}

static int collect_stream(struct collecting *all, struct buffer *storage)
{
	const struct reader_chunk *chunks =
		&BUFFER_ITEMS(&all->reader->chunks, struct reader_chunk)[all->stream->first_chunk];
	memset(all->groups, 0, sizeof(all->groups));
	memset(all->sites, 0, sizeof(all->sites));
	int error = 0;
	for (size_t i = 0; i < all->stream->chunk_count && !error; i++) {
		const struct chunk_block *chunk = lvr_reader_load(all->reader, &chunks[i], storage);
		if (!chunk)
			return errno;
		const uint8_t *p = chunk_events(chunk),
			      *end = (const uint8_t *)chunk + chunks[i].size;
		for (struct stored stored;
		     !error && p < end && (p = stored_parse(p, end, &stored)) <= end;)
			error = stored.type == RECORD_SPAN ? hold(all, &stored) : 0;
	}
	return error;
}

static int collect_streams(struct collecting *all, struct buffer *storage)
{
	const struct buffer *streams = &all->reader->streams;
	int error = 0;
	for (size_t i = 0; i < BUFFER_COUNT(streams, struct reader_stream) && !error; i++) {
		all->stream = &BUFFER_ITEMS(streams, struct reader_stream)[i];
		error = collect_stream(all, storage);
	}
	return error;
}

static int by_lane(const void *left, const void *right)
{
	const struct group *a = left, *b = right;
	return a->process != b->process ? COMPARE(a->process, b->process) :
					  COMPARE(a->lane, b->lane);
}

/** Sort the groups, give each its part of the buffers, and leave it empty. */
static bool make_room(struct collecting *all)
{
	struct lanes *lanes = &all->reader->lanes;
	struct group *groups = BUFFER_ITEMS(&lanes->groups, struct group);
	size_t spans = 0, fields = 0;
	if (!sort_buffer(&lanes->groups, sizeof(*groups), by_lane))
		return false;
	lvr_intern_deinit(&all->group_keys);
	for (size_t i = 0; i < BUFFER_COUNT(&lanes->groups, struct group); i++) {
		struct group sized = groups[i];
		struct lane_key key = { sized.process, sized.lane };
		groups[i] = (struct group){ sized.process, sized.lane, spans, 0, fields, 0 };
		spans += sized.count;
		fields += sized.fields_size;
		if (lvr_intern_add(&all->group_keys, STR_OF(key)) == INTERN_NONE)
			return false;
	}
	all->sized = true;
	if (!lvr_buffer_reserve(&lanes->spans, spans * sizeof(struct held_span)) ||
	    !lvr_buffer_reserve(&lanes->fields, fields))
		return false;
	lanes->spans.size = spans * sizeof(struct held_span);
	lanes->fields.size = fields;
	return true;
}

static int by_time(const void *left, const void *right)
{
	const struct held_span *a = left, *b = right;
	if (a->start != b->start)
		return COMPARE(a->start, b->start);
	return a->end != b->end ? COMPARE(b->end, a->end) :
				  COMPARE((uint64_t)a->fields, (uint64_t)b->fields);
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
static bool place(struct reader *reader, const struct group *group, struct row *rows, int64_t *tid)
{
	struct lane lane = BUFFER_ITEMS(&reader->lanes.definitions, struct lane)[group->lane];
	struct held_span *spans =
		&BUFFER_ITEMS(&reader->lanes.spans, struct held_span)[group->first];
	struct buffer part = { .data = (char *)spans, .size = group->count * sizeof(*spans) };
	if (!sort_buffer(&part, sizeof(*spans), by_time))
		return false;
	size_t used = 0;
	for (struct held_span *span = spans; span < spans + group->count; span++) {
		size_t i = 0;
		while (i < used && !fits_row(&rows[i], span, lane.flags & LANE_NESTS))
			i++;
		if (i == ROWS_MAX) {
			rows[--i].depth = 0;
			reader->losses.count[LOSS_OVERLAP]++;
		} else if (i == used) {
			struct track track = { .tid = (*tid)++,
					       .process = group->process,
					       .name = lane.name,
					       .lane = true };
			rows[used++] = (struct row){ .track = lvr_catalog_add_track(reader->catalog,
										    track) };
		}
		span->track = rows[i].track;
		span->depth = rows[i].depth;
		rows[i].ends[rows[i].depth++] = span->end;
	}
	return used < 2 || sort_buffer(&part, sizeof(*spans), by_track);
}

int lvr_lanes_collect(struct reader *reader)
{
	const struct buffer *groups = &reader->lanes.groups;
	struct collecting all = { .reader = reader };
	struct buffer storage = { 0 };
	int error = collect_streams(&all, &storage);
	if (!error && groups->size)
		error = make_room(&all) ? collect_streams(&all, &storage) : ENOMEM;
	if (!error && !lvr_buffer_reserve(&storage, ROWS_MAX * sizeof(struct row)))
		error = ENOMEM;
	int64_t tid = FIRST_LANE_TID;
	for (size_t i = 0; i < BUFFER_COUNT(groups, struct group) && !error; i++) {
		if (!place(reader, &BUFFER_ITEMS(groups, struct group)[i],
			   BUFFER_ITEMS(&storage, struct row), &tid))
			error = ENOMEM;
	}
	lvr_intern_deinit(&all.group_keys);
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

static void replay_group(const struct lanes *lanes, const struct group *group,
			 struct args_batch *batch)
{
	const struct held_span *spans =
		&BUFFER_ITEMS(&lanes->spans, struct held_span)[group->first];
	const struct held_span *open[NESTING_MAX];
	const struct sink *sink = batch->batch.sink;
	size_t depth = 0;

	for (size_t i = 0; i < group->count && !sink->stop; i++) {
		const struct held_span *span = &spans[i];
		batch->batch.track = span->track;
		open[depth++] = span;
		batch_add_edge(&batch->batch, EVENT_BEGIN, span->start, span->site, false);
		if (span->cause && !sink->takes_stored_args)
			add_flow(&batch->batch, EVENT_FLOW_IN, span->start,
				 flow_of(group->process, span->cause));
		if (span->id && !sink->takes_stored_args)
			add_flow(&batch->batch, EVENT_FLOW_OUT, span->start,
				 lvr_lanes_flow_from(lanes, group->process, span->id));

		bool last = i + 1 == group->count || span[1].track != span->track;
		while (depth > (last ? 0 : (size_t)span[1].depth))
			end_span(lanes, batch, open[--depth]);
		if (last)
			batch_flush(&batch->batch);
	}
}

void lvr_lanes_replay(struct reader *reader, struct args_batch *batch)
{
	struct lanes *lanes = &reader->lanes;
	for (size_t i = 0; i < BUFFER_COUNT(&lanes->groups, struct group); i++) {
		struct group *group = &BUFFER_ITEMS(&lanes->groups, struct group)[i];
		replay_group(lanes, group, batch);
		if (!batch->batch.sink->uses_up_lanes || group->count < DISCARDED_MIN)
			continue;
		lvr_buffer_discard(&lanes->spans,
				   (group->first + group->count) * sizeof(struct held_span));
		lvr_buffer_discard(&lanes->fields, group->first_field + group->fields_size);
	}
	if (batch->batch.sink->uses_up_lanes)
		lvr_lanes_deinit(lanes);
}

void lvr_lanes_deinit(struct lanes *lanes)
{
	lvr_intern_deinit(&lanes->keys);
	lvr_buffer_deinit(&lanes->definitions);
	lvr_buffer_deinit(&lanes->groups);
	lvr_buffer_deinit(&lanes->spans);
	lvr_buffer_deinit(&lanes->fields);
	lvr_intern_deinit(&lanes->causes);
}
