#include "runtime/stream.h"

#include "format/pool.h"
#include "format/ticks.h"
#include "runtime/process.h"

#include <sys/syscall.h>
#include <unistd.h>

#define SYNC_MIN_NS NS_PER_MS
#define SYNC_MAX_NS (10 * NS_PER_S)
#define RETRY_NS (100 * NS_PER_MS)

static uint64_t ticks_in(const struct recording *recording, int64_t ns)
{
	return (uint64_t)((double)ns * recording->ticks_per_ns);
}

static void close_chunk(struct stream *stream, uint32_t level)
{
	struct chunk_block *chunk = stream->chunk;
	if (level < stream->pinned_below)
		stream->pinned_below = 0;
	if (!chunk)
		return;

	struct writer *writer = &stream->writers[stream->chunk_level % LEVELS];
	uint64_t size = chunk_used(chunk, writer->commit);
	if (stream->chunk_level < level) {
		size += EVENT_ROOM + writer->name_room;
		if (!stream->pinned_below)
			stream->pinned_below = stream->chunk_level + 1;
	}
	writer->limit = 0;
	chunk->block.size = (uint32_t)LESSER(ALIGN8(size), chunk->block.size);
	stream->fill += chunk->block.size;
	stream->last_ticks = writer->last_ticks;
	stream->chunk = NULL;
}

static void release_parked(struct stream *stream, uint32_t level)
{
	for (size_t i = 0; i < PARKED_MAX; i++) {
		if (stream->parked[i].slot && level < stream->parked[i].pinned_below) {
			lvr_pool_release(&stream->recording->file, stream->parked[i].slot, true);
			stream->parked[i].slot = NULL;
		}
	}
}

static void release_slot(struct stream *stream, bool full)
{
	if (stream->slot && !stream->pinned_below)
		lvr_pool_release(&stream->recording->file, stream->slot, full);

	// A slot that finds no parking is never used again, but its events are in the file.
	for (size_t i = 0; i < PARKED_MAX && stream->slot && stream->pinned_below; i++) {
		if (!stream->parked[i].slot) {
			stream->parked[i].slot = stream->slot;
			stream->parked[i].pinned_below = stream->pinned_below;
			break;
		}
	}
	stream->slot = NULL;
	stream->pinned_below = 0;
}

static bool find_room(struct stream *stream, uint32_t need)
{
	struct recording *recording = stream->recording;
	if (stream->slot && stream->fill + need <= stream->capacity)
		return true;

	int64_t start = lvr_monotonic_ns();
	stream->busy |= stream->slot != NULL;
	release_slot(stream, true);
	// Names come first. After a full disk, some may also be overdue.
	if ((!stream->id || stream->retry_ticks) && lvr_process_lock()) {
		lvr_recording_announce(recording);
		lvr_process_unlock();
	}
	if (!stream->id)
		stream->id = FETCH_ADD(&recording->file.header->streams, 1) + 1;

	stream->slot = lvr_pool_acquire(&recording->file, need, stream->busy);
	if (!stream->slot)
		return false;
	stream->fill = stream->slot->fill;
	stream->capacity = slot_capacity(stream->slot);
	if (!lvr_file_is_sound(&recording->file))
		return false;
	if (stream->busy)
		file_tally(&recording->file, TALLY_STALL_NS,
			   (uint64_t)(lvr_monotonic_ns() - start));
	return true;
}

static void open_chunk(struct stream *stream, uint32_t level, struct clock_sync sync, uint64_t now,
		       uint32_t open)
{
	struct recording *recording = stream->recording;
	struct file_header *header = recording->file.header;
	struct chunk_block *chunk = (struct chunk_block *)(slot_data(stream->slot) + stream->fill);

	*chunk = (struct chunk_block){
		.block = { BLOCK_MAGIC, BLOCK_CHUNK, stream->capacity - stream->fill, 0 },
		.stream = stream->id,
		.sequence = stream->sequence++,
		.process = LOAD(&recording->process),
		.tid = (uint32_t)syscall(SYS_gettid),
		.open = open,
		.name_size = (uint32_t)strlen(stream->name),
		.start_ticks = now,
		.sync = sync,
	};
	uint8_t *events = mempcpy(chunk + 1, stream->name, strlen(stream->name));
	FETCH_ADD(&stream->slot->chunks, 1);
	FETCH_ADD(&header->blocks, 1);

	// Never further from the last comparison of the clocks than that is from the first, so
	// that the time of an event just before a crash is as good as any other.
	int64_t age = sync.ns - header->calibration[0].ns;
	stream->writers[level % LEVELS] = (struct writer){
		.last_ticks = now,
		.deadline_ticks =
			now + ticks_in(recording, LESSER(GREATER(age, SYNC_MIN_NS), SYNC_MAX_NS)),
		.events = events,
		.live = &chunk->live,
		.limit = (uint32_t)(slot_data(stream->slot) + stream->capacity - (char *)events) -
			 EVENT_ROOM + 1,
	};
	stream->chunk = chunk;
	stream->chunk_level = level;
}

void lvr_stream_refill(struct stream *stream, uint32_t level, uint64_t now,
		       const struct record *record, const char *name)
{
	struct recording *recording = stream->recording;
	enum clock_kind clock = recording->file.header->clock;
	if (!lvr_recording_enter(recording)) {
		stream->retry_ticks = UINT64_MAX;
		return;
	}
	close_chunk(stream, level);
	release_parked(stream, level);
	memcpy(stream->name, name, strlen(name) + 1);

	size_t need = sizeof(struct chunk_block) + strlen(name) + EVENT_ROOM;
	if (record->type & RECORD_NAMED)
		need += record->name.size;
	if (find_room(stream, (uint32_t)need)) {
		// The time that all this took belongs neither in a zone that begins nor one that
		// ends.
		struct clock_sync sync = lvr_ticks_sync(clock);
		if (record_counts(record) & COMMIT_ZONE || now < stream->last_ticks)
			now = ticks_read(clock);
		stream->retry_ticks = 0;
		open_chunk(stream, level, sync, now, record->open);
		writer_put(&stream->writers[level % LEVELS], now, record);
	} else {
		stream->sequence++;
		stream->retry_ticks = ticks_read(clock) + ticks_in(recording, RETRY_NS);
		stream_count_dropped(recording, record);
	}
	lvr_recording_leave(recording);
}

void lvr_stream_forget(struct stream *stream)
{
	// An interrupted writer still needs its pointers.
	for (size_t i = 0; i < LEVELS; i++)
		stream->writers[i].limit = 0;
	memset(&stream->recording, 0, sizeof(*stream) - offsetof(struct stream, recording));
}

void lvr_stream_close(struct stream *stream, uint32_t level)
{
	struct recording *recording = stream->recording;
	if (!recording)
		return;
	if (lvr_recording_enter(recording)) {
		close_chunk(stream, level);
		release_parked(stream, level);
		release_slot(stream, false);
		lvr_recording_leave(recording);
	}
	lvr_stream_forget(stream);
	// An interrupted writer still needs the mappings.
	if (level == 0)
		lvr_recording_release(recording);
}
