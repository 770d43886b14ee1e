/* Turns a reader's chunks into events. */
#include "wire/reader.h"

#include <errno.h>

#define CACHED_SITES 4096

/** An event as stored. Only zones' ends have no type. */
struct stored {
	uint64_t ticks; // Since the event before.
	unsigned type;
	uint32_t id;
	uint64_t value;
	struct str name; // `data` is NULL unless the record carries one.
};

static inline uint64_t load(const uint8_t *p, unsigned size)
{
	uint64_t word;
	memcpy(&word, p, sizeof(word));
	return word & ~0ull >> (64 - 8 * size);
}

static inline const uint8_t *parse_site(const uint8_t *p, uint32_t *ret)
{
	unsigned size = site_code_size(*p);
	*ret = (uint32_t)load(p, size) >> 2;
	return p + size;
}

/** Returns where the event ends, which is past `end` if it is not whole. */
static ALWAYS_INLINE const uint8_t *parse(const uint8_t *p, const uint8_t *end, struct stored *ret)
{
	unsigned size = head_size(*p);
	uint64_t head = load(p, size);
	p += size;
	*ret = (struct stored){ .ticks = head >> 3 };
	if (!(head & HEAD_HAS_SITE))
		return p;
	ret->type = RECORD_ZONE;
	p = parse_site(p, &ret->id);
	if (LIKELY(ret->id))
		return p;

	bool named = *p & RECORD_NAMED;
	ret->type = *p & ~RECORD_NAMED;
	p = parse_site(p + 1, &ret->id);
	if (ret->type >= RECORD_COUNTER) {
		ret->value = load(p, 8);
		p += 8;
	}
	if (named) {
		ret->name = (struct str){ (const char *)p + 2, load(p, 2) };
		p += 2;
		p = p > end || ret->name.size > (size_t)(end - p) ? end + 1 : p + ret->name.size;
	}
	return ret->type ? p : end + 1;
}

static const uint8_t *events_of(const struct chunk_block *chunk)
{
	return (const uint8_t *)chunk + chunk_used(chunk, 0);
}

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
	const uint8_t *p = events_of(chunk), *end = (const uint8_t *)chunk + size;
	uint64_t ticks = chunk->start_ticks;
	struct stored event;

	*ret_start = timebase_convert(&line, ticks);
	while (p < end && (p = parse(p, end, &event)) <= end)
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
	struct batch batch;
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
	struct site site = *catalog_site(catalog, id);
	site.name = lvr_catalog_add_string(catalog, stored->name);
	return lvr_catalog_add_site(catalog, site);
}

static inline void begin_zone(struct replay *replay, uint32_t site)
{
	if (UNLIKELY(!BUFFER_PUSH(&replay->open, site)))
		replay->exhausted = true;
	else
		batch_add_edge(&replay->batch, EVENT_BEGIN, replay->time, site, false);
}

static void end_unseen(struct replay *replay)
{
	if (!replay->unseen || replay->unseen > replay->inherited)
		replay->reader->losses.count[LOSS_END_WITHOUT_BEGIN]++;
	replay->unseen -= replay->unseen > 0;
	replay->inherited = LESSER(replay->inherited, replay->unseen);
}

static inline void end_zone(struct replay *replay, bool unfinished)
{
	if (UNLIKELY(!replay->open.size)) {
		end_unseen(replay);
		return;
	}
	replay->open.size -= sizeof(uint32_t);
	uint32_t site =
		BUFFER_ITEMS(&replay->open, uint32_t)[BUFFER_COUNT(&replay->open, uint32_t)];
	batch_add_edge(&replay->batch, EVENT_END, replay->time, site, unfinished);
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

static void take_record(struct replay *replay, const struct stored *stored)
{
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
		event.flow = lvr_hash(
			&stored->value, sizeof(stored->value),
			catalog_track(replay->reader->catalog, replay->batch.track)->process);
		break;
	default:
		return;
	}
	batch_add(&replay->batch, event);
}

static void replay_chunk(struct replay *replay, const struct chunk_block *chunk, uint32_t size,
			 bool cut)
{
	const struct timebase_line *line = first_line(replay->reader, chunk);
	const uint8_t *p = events_of(chunk), *end = (const uint8_t *)chunk + size;
	uint64_t ticks = chunk->start_ticks;

	while (p < end) {
		struct stored stored;
		const uint8_t *next = parse(p, end, &stored);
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

	replay->batch.track = stream->track;
	replay->time = reader->source.start;
	for (size_t i = 0; i < stream->chunk_count && !replay->batch.sink->stop; i++) {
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
	batch_flush(&replay->batch);
	return replay->exhausted || reader->catalog->exhausted ? ENOMEM : 0;
}

int lvr_decode_replay(struct source *source, struct sink *sink)
{
	struct reader *reader = CONTAINER_OF(source, struct reader, source);
	struct buffer state = { 0 }, storage = { 0 }; // Too large for a small thread's stack.
	if (!lvr_buffer_resize(&state, sizeof(struct replay)))
		return ENOMEM;
	struct replay *replay = BUFFER_ITEMS(&state, struct replay);
	replay->reader = reader;
	replay->batch.sink = sink;
	reader->losses.count[LOSS_END_WITHOUT_BEGIN] = 0;

	int error = 0;
	for (size_t i = 0; i < BUFFER_COUNT(&reader->streams, struct reader_stream) && !error;
	     i++) {
		replay->stream = &BUFFER_ITEMS(&reader->streams, struct reader_stream)[i];
		error = replay_stream(replay, &storage);
	}
	lvr_buffer_deinit(&replay->open);
	lvr_buffer_deinit(&state);
	lvr_buffer_deinit(&storage);
	return error;
}
