/*
 * One thread's events in one recording.
 *
 * A signal handler may record while the code that it interrupted is halfway through an event, and
 * may never return to it. So each level of interruption has a writer of its own, and only one
 * writer has a chunk open. A handler closes the interrupted writer's chunk with room for the event
 * in flight, which took its time earlier, and opens the next. Events stay in order, each is in the
 * file as soon as it is written, and the usual path needs no atomic operation.
 */
#ifndef LEVER_RUNTIME_STREAM_H
#define LEVER_RUNTIME_STREAM_H

#include "runtime/recording.h"

#define LEVELS 8
#define PARKED_MAX 8
#define PREFETCH_BYTES 256

/** Keeps the compiler from moving memory accesses across a point where a handler may run. */
#define SIGNAL_FENCE() __asm__ volatile("" : : : "memory")

struct writer {
	uint64_t commit;
	uint64_t last_ticks;
	uint64_t deadline_ticks; // When the clocks are due to be compared again, in a new chunk.
	uint8_t *events;
	uint64_t *live;
	uint32_t limit; // An event fits while fewer bytes than this are used. 0: no chunk.
	uint32_t name_room; // What the event in flight may need beyond EVENT_ROOM.
};

// Types for the two short forms, which have no type byte in the file.
#define RECORD_SHORT_END 0x100
#define RECORD_SHORT_BEGIN 0x101

/** An event to write. */
struct record {
	unsigned type; // enum record_type, or one of the above.
	uint32_t code;
	uint64_t value;
	struct str name; // With RECORD_NAMED.
	uint32_t open; // Zones open before it.
};

/** Starts zeroed. */
struct stream {
	struct writer writers[LEVELS];
	struct recording *recording;
	uint32_t id, sequence;
	struct slot_block *slot;
	uint32_t capacity;
	uint32_t fill; // Where in the slot the open chunk is, or the next will be.
	struct chunk_block *chunk;
	uint32_t chunk_level;
	uint32_t
		pinned_below; // An interrupted writer under this level may yet store into the slot.
	struct {
		struct slot_block *slot;
		uint32_t pinned_below;
	} parked[PARKED_MAX]; // Full slots, held back for that reason.
	bool busy; // It has filled a slot.
	uint64_t last_ticks; // Of the closed chunks.
	uint64_t retry_ticks; // While the disk is full, events are only counted until then.
	char name[THREAD_NAME_MAX + 1]; // As last written.
};

static inline uint64_t record_counts(const struct record *record)
{
	unsigned type = record->type & ~RECORD_NAMED;
	if (type == RECORD_ZONE || type == RECORD_SHORT_BEGIN || type == RECORD_SPAN)
		return COMMIT_EVENT + COMMIT_ZONE;
	return type < RECORD_UNWIND || type == RECORD_MARK_WITH ? COMMIT_EVENT : 0;
}

static inline uint8_t *put_site_code(uint8_t *p, uint32_t code)
{
	memcpy(p, &code, sizeof(code));
	return p + site_code_size(code);
}

/** Write an event that happened at `now`. False if it needs a new chunk. */
static ALWAYS_INLINE bool writer_put(struct writer *writer, uint64_t now,
				     const struct record *record)
{
	size_t name_size = record->type & RECORD_NAMED ? record->name.size : 0;
	if (record->type & RECORD_NAMED) {
		writer->name_room = (uint32_t)name_size;
		SIGNAL_FENCE();
	}
	uint64_t commit = writer->commit, ticks = now - writer->last_ticks;
	if (UNLIKELY(COMMIT_BYTES(commit) + name_size >= writer->limit) ||
	    UNLIKELY(now > writer->deadline_ticks))
		return false;

	uint8_t *const start = writer->events + COMMIT_BYTES(commit), *p = start;
	bool has_site = record->type != RECORD_SHORT_END,
	     is_short = record->type >= RECORD_SHORT_END;
	if (LIKELY(ticks < HEAD_SHORT_TICKS)) {
		uint16_t head = (uint16_t)(ticks << 3 | (has_site ? HEAD_HAS_SITE : 0));
		p = mempcpy(p, &head, sizeof(head));
	} else if (now < writer->last_ticks) {
		return false;
	} else {
		uint64_t head = head_encode(ticks, has_site);
		memcpy(p, &head, sizeof(head));
		p += head_size(head);
	}
	if (!is_short) {
		*p++ = 0;
		*p++ = (uint8_t)record->type;
	}
	if (has_site) {
		// The line was last in the cache of whichever core emptied the slot.
		__builtin_prefetch(p + PREFETCH_BYTES, 1);
		p = put_site_code(p, record->code);
	}
	if (!is_short && (record->type & ~RECORD_NAMED) >= RECORD_COUNTER)
		p = mempcpy(p, &record->value, sizeof(record->value));
	if (record->type & RECORD_NAMED) {
		uint16_t size = (uint16_t)name_size;
		p = mempcpy(mempcpy(p, &size, sizeof(size)), record->name.data, size);
	}

	commit += (uint64_t)(p - start) + record_counts(record);
	writer->last_ticks = now;
	writer->commit = commit;
	STORE(writer->live, commit);
	return true;
}

static inline void stream_count_dropped(const struct recording *recording,
					const struct record *record)
{
	if (COMMIT_EVENTS(record_counts(record)))
		file_tally(&recording->file, TALLY_DROPPED, 1);
}

// The rest needs a guard. `level` is how many events the caller has interrupted.

/** Open a new chunk and write `record` there, or count it as dropped. It happened at `now`. */
void lvr_stream_refill(struct stream *stream, uint32_t level, uint64_t now,
		       const struct record *record, const char *name);

/** Give back the slots and the recording. The stream is then as new. */
void lvr_stream_close(struct stream *stream, uint32_t level);

/** The same without giving anything back, for what a forked child has from its parent. */
void lvr_stream_forget(struct stream *stream);

#endif
