/* Turns a reader's chunks into events. */
#include "format/checksum.h"
#include "format/reader.h"
#include "format/stored.h"
#include "util/nomalloc/hash.h"

#include <errno.h>

#define CACHED_SITES 4096
#define CACHED_NAMES 16384

/** The line on which a chunk's first event lies; its own reading is taken a little later. */
static const struct timebase_line *first_line(const struct reader *reader,
					      const struct chunk_block *chunk)
{
	const struct timebase_line *line = lvr_timebase_find(&reader->timebase, chunk->sync.ns);
	while ((const char *)line > reader->timebase.lines.data &&
	       chunk->start_ticks <= line[-1].until_ticks && line[-1].until_ticks != UINT64_MAX)
		line--;
	return line;
}

void lvr_decode_span(const struct reader *reader, const struct chunk_block *chunk, uint32_t size,
		     int64_t *ret_start, int64_t *ret_end)
{
	const struct timebase_line *line = first_line(reader, chunk);
	const uint8_t *p = chunk_events(chunk), *end = (const uint8_t *)chunk + size;
	uint64_t ticks = chunk->start_ticks;
	struct stored event;

	*ret_start = timebase_convert(&line, ticks);
	while (p < end && (p = stored_parse(p, end, &event)) <= end)
		ticks += event.ticks;
	*ret_end = timebase_convert(&line, ticks);
}

struct replay {
	struct reader *reader;
	const struct reader_stream *stream;
	struct buffer open; // The sites of the open zones.
	uint64_t unseen; // Zones around those, which began before the events that we have.
	uint64_t inherited; // Of those, the ones from before the recording or the fork.
	int64_t time;
	bool exhausted;
	struct {
		uint64_t key;
		uint32_t site;
	} cache[CACHED_SITES];
	struct named_site {
		uint32_t unnamed, name, site;
	} named[CACHED_NAMES]; // By the hash of a name that was given at run time.
	struct args_batch out;
	char args[OUT_CAPACITY];
};

static inline uint32_t site_of(struct replay *replay, uint32_t id)
{
	uint64_t key = (uint64_t)replay->stream->process << 32 | id;
	size_t i = id % CACHED_SITES;
	if (UNLIKELY(replay->cache[i].key != key)) {
		replay->cache[i].key = key;
		replay->cache[i].site = id ? lvr_reader_site(replay->reader, key >> 32, id) : 0;
	}
	return replay->cache[i].site;
}

static uint32_t named_site(struct replay *replay, const struct stored *stored)
{
	struct catalog *catalog = replay->reader->catalog;
	uint32_t id = site_of(replay, stored->id);
	if (!stored->name.data)
		return id;
	struct named_site *known =
		&replay->named[lvr_hash(stored->name.data, stored->name.size, id) % CACHED_NAMES];
	if (known->site && known->unnamed == id &&
	    str_equal(catalog_string(catalog, known->name), stored->name))
		return known->site;
	struct site site = *catalog_site(catalog, id);
	site.name = lvr_catalog_add_string(catalog, stored->name);
	*known = (struct named_site){ id, site.name, lvr_catalog_add_site(catalog, site) };
	return known->site;
}

static inline void begin_zone(struct replay *replay, uint32_t site)
{
	if (UNLIKELY(!BUFFER_PUSH(&replay->open, site)))
		replay->exhausted = true;
	else
		batch_add_edge(&replay->out.batch, EVENT_BEGIN, replay->time, site, false);
}

static void end_unseen(struct replay *replay)
{
	if (!replay->unseen || replay->unseen > replay->inherited)
		replay->reader->losses.count[LOSS_END_WITHOUT_BEGIN]++;
	replay->unseen -= replay->unseen > 0;
	replay->inherited = LESSER(replay->inherited, replay->unseen);
}

static inline uint32_t pop_zone(struct replay *replay)
{
	replay->open.size -= sizeof(uint32_t);
	return BUFFER_ITEMS(&replay->open, uint32_t)[BUFFER_COUNT(&replay->open, uint32_t)];
}

static inline void end_zone(struct replay *replay, bool unfinished)
{
	if (UNLIKELY(!replay->open.size))
		end_unseen(replay);
	else
		batch_add_edge(&replay->out.batch, EVENT_END, replay->time, pop_zone(replay),
			       unfinished);
}

static uint64_t depth(const struct replay *replay)
{
	return replay->unseen + BUFFER_COUNT(&replay->open, uint32_t);
}

static void abandon(struct replay *replay, uint64_t keep)
{
	while (replay->open.size && depth(replay) > keep)
		end_zone(replay, true);
	replay->unseen = LESSER(replay->unseen, keep);
}

static void end_with(struct replay *replay, const struct stored *stored)
{
	if (!replay->open.size) {
		end_unseen(replay);
		return;
	}
	struct event end = { .time = replay->time, .site = pop_zone(replay), .kind = EVENT_END };
	end.args = lvr_args_batch_write(&replay->out, stored->value, 0, stored->name);
	batch_add(&replay->out.batch, end);
}

static void take_agent_record(struct replay *replay, const struct stored *stored)
{
	struct reader *reader = replay->reader;
	struct event event = { .time = replay->time, .kind = EVENT_FLOW_OUT };

	switch (stored->type) {
	case RECORD_END_WITH:
		end_with(replay, stored);
		return;
	case RECORD_MARK_WITH:
		event.kind = EVENT_MARK;
		event.site = site_of(replay, stored->id);
		event.args = lvr_args_batch_write(&replay->out, 0, 0, stored->name);
		break;
	case RECORD_CAUSE:
		if (replay->out.batch.sink->takes_stored_args)
			return;
		event.flow = lvr_lanes_flow_from(
			&reader->lanes,
			catalog_track(reader->catalog, replay->out.batch.track)->process,
			stored->value);
		if (!event.flow)
			return;
		break;
	case RECORD_SEND:
	case RECORD_RECEIVE:
		event.kind = stored->type == RECORD_SEND ? EVENT_FLOW_OUT : EVENT_FLOW_IN;
		event.flow = stored->value;
		break;
	default:
		return;
	}
	batch_add(&replay->out.batch, event);
}

static void take_record(struct replay *replay, const struct stored *stored)
{
	if (stored->type >= RECORD_END_WITH) {
		take_agent_record(replay, stored);
		return;
	}
	struct event event = { .time = replay->time, .site = named_site(replay, stored) };

	switch (stored->type) {
	case RECORD_ZONE:
		begin_zone(replay, event.site);
		return;
	case RECORD_UNWIND:
		abandon(replay, stored->value);
		if (depth(replay) == stored->value)
			end_zone(replay, false);
		return;
	case RECORD_ABANDON:
		abandon(replay, stored->value);
		return;
	case RECORD_MARK:
		event.kind = EVENT_MARK;
		break;
	case RECORD_COUNTER:
		event.kind = EVENT_COUNTER;
		memcpy(&event.value, &stored->value, sizeof(event.value));
		break;
	case RECORD_FLOW_BEGIN:
	case RECORD_FLOW_END:
		event.kind = stored->type == RECORD_FLOW_BEGIN ? EVENT_FLOW_OUT : EVENT_FLOW_IN;
		event.flow = lvr_checksum(
			&stored->value, sizeof(stored->value),
			catalog_track(replay->reader->catalog, replay->out.batch.track)->process);
		break;
	default:
		return;
	}
	batch_add(&replay->out.batch, event);
}

static void replay_chunk(struct replay *replay, const struct chunk_block *chunk, uint32_t size,
			 bool cut)
{
	const struct timebase_line *line = first_line(replay->reader, chunk);
	const uint8_t *p = chunk_events(chunk), *end = (const uint8_t *)chunk + size;
	uint64_t ticks = chunk->start_ticks;

	while (p < end) {
		struct stored stored;
		const uint8_t *next = stored_parse(p, end, &stored);
		if (UNLIKELY(next > end))
			break;
		p = next;
		ticks += stored.ticks;
		int64_t time = timebase_convert(&line, ticks);
		replay->time = GREATER(replay->time, time);

		if (!stored.type) {
			end_zone(replay, false);
		} else if (LIKELY(stored.type == RECORD_ZONE && !stored.name.data)) {
			begin_zone(replay, site_of(replay, stored.id));
		} else {
			// A copy, so that `stored` can stay in registers on the usual paths.
			struct stored record = stored;
			take_record(replay, &record);
		}
	}
	if (p < end && !cut)
		replay->reader->losses.count[LOSS_DAMAGED_BYTES] = GREATER(
			replay->reader->losses.count[LOSS_DAMAGED_BYTES], (uint64_t)(end - p));
}

static int replay_stream(struct replay *replay, struct buffer *storage)
{
	struct reader *reader = replay->reader;
	const struct reader_stream *stream = replay->stream;
	const struct reader_chunk *chunks =
		&BUFFER_ITEMS(&reader->chunks, struct reader_chunk)[stream->first_chunk];
	const uint64_t *lost = reader->losses.count;

	replay->out.batch.track = stream->track;
	replay->time = reader->source.start;
	for (size_t i = 0; i < stream->chunk_count && !replay->out.batch.sink->stop; i++) {
		const struct chunk_block *chunk = lvr_reader_load(reader, &chunks[i], storage);
		if (!chunk)
			return errno;
		if (i == 0 || chunks[i].sequence != chunks[i - 1].sequence + 1) {
			// There is no telling which of the open zones outlived a gap.
			abandon(replay, 0);
			replay->unseen = chunk->open;
			replay->inherited = chunks[i].sequence ? 0 : chunk->open;
		}
		replay_chunk(replay, chunk, chunks[i].size, chunks[i].cut);
	}

	// What is still open ran until its process ended, unless its end may just be missing.
	if (!lost[LOSS_CUT_BYTES] && !lost[LOSS_MISSING_BLOCKS] && !lost[LOSS_DROPPED] &&
	    !lost[LOSS_DAMAGED_HEADER])
		replay->time =
			GREATER(replay->time, lvr_reader_process(reader, stream->process)->end);
	abandon(replay, 0);
	batch_flush(&replay->out.batch);
	return replay->exhausted || reader->catalog->exhausted ? ENOMEM : 0;
}

int lvr_decode_replay(struct source *source, struct sink *sink)
{
	struct reader *reader = CONTAINER_OF(source, struct reader, source);
	struct buffer state = { 0 }, storage = { 0 }; // Too large for a small thread's stack.
	if ((!sink->takes_stored_args && !lvr_lanes_find_causes(&reader->lanes)) ||
	    !lvr_buffer_resize(&state, sizeof(struct replay)))
		return ENOMEM;
	struct replay *replay = BUFFER_ITEMS(&state, struct replay);
	replay->reader = reader;
	replay->out.batch.sink = sink;
	replay->out.text.data = replay->args;
	reader->losses.count[LOSS_END_WITHOUT_BEGIN] = 0;

	int error = 0;
	for (size_t i = 0; i < BUFFER_COUNT(&reader->streams, struct reader_stream) && !error;
	     i++) {
		replay->stream = &BUFFER_ITEMS(&reader->streams, struct reader_stream)[i];
		error = replay_stream(replay, &storage);
	}
	if (!error)
		lvr_lanes_replay(reader, &replay->out);
	lvr_buffer_deinit(&replay->open);
	lvr_buffer_deinit(&state);
	lvr_buffer_deinit(&storage);
	return error;
}
