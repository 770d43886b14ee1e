/*
 * The .lever format, version 1; docs/format.md describes it in prose.
 *
 * A file is a header followed by blocks in any order, each on an 8-byte boundary. While it is
 * being recorded, the header and the slots are mapped by every process that takes part, so the
 * file is always a whole trace and there is nothing to flush when a process dies.
 */
#ifndef LEVER_FORMAT_LAYOUT_H
#define LEVER_FORMAT_LAYOUT_H

#include "util/nomalloc/sys.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "lever needs a 64-bit little-endian machine"
#endif

#define FILE_MAGIC "\x89LEVER\r\n"
#define FILE_VERSION 1
#define BLOCK_MAGIC 0xb10c56f7u
#define BLOCK_SIZE_MAX (2u << 20)

enum clock_kind { CLOCK_KIND_MONOTONIC, CLOCK_KIND_COUNTER };

/** One moment, on the recording clock and on CLOCK_MONOTONIC. */
struct clock_sync {
	uint64_t ticks;
	int64_t ns;
};

enum file_flag {
	FILE_FUNCTIONS = 1, // Record -finstrument-functions hooks.
	FILE_FILTERED = 2, // Ask the recorder about each new function.
	FILE_SAMPLES_AS_ZONES =
		4, // Each outermost zone is a sample. lever reads these, but writes none.
	FILE_AGENTS = 8, // An agent was asked for, which may store addresses to be resolved.
	FILE_SAMPLED = 16, // Samples were asked for. They are in attachments.
	FILE_RANK = 64, // One rank of an MPI job, in a folder that many hosts write to.
};

/** What the runtime could not record as asked. Append only; there is room for 8. */
enum tally {
	TALLY_DROPPED, // Events for which there was no room.
	TALLY_OVERWRITTEN, // Events that --keep-last pushed out.
	TALLY_UNMATCHED_END,
	TALLY_SHORTENED_NAME,
	TALLY_UNTRACKED, // Events too deep, or from within lever's own calls.
	TALLY_UNFILTERED, // Functions recorded for want of an answer from the recorder.
	TALLY_STALL_NS, // Time that threads spent getting buffer space.
};

struct file_header {
	char magic[8];
	uint32_t version;
	uint32_t checksum; // Of the whole header once closed; 0 until then.
	uint64_t id;
	uint32_t clock; // enum clock_kind
	uint32_t flags; // enum file_flag
	uint64_t keep_last; // Bytes of slots to cycle through, or 0 to keep everything.
	uint32_t max_depth; // Of recorded functions, or 0.
	uint32_t creator_pid;
	uint64_t creator_start; // With the pid, tells which command this is the trace of.
	int64_t realtime_ns; // At calibration[0].
	struct clock_sync calibration[2];

	// From here on, fields change during the recording, by atomic operations.
	uint64_t end; // The first byte not yet promised to a writer.
	uint64_t written; // The file has been this long; a shorter one was cut.
	uint64_t blocks; // Distinct blocks that the file should hold, not counting slots.
	uint64_t first_slot;
	uint32_t processes;
	uint32_t streams;
	uint64_t tallies[8];
	int64_t overwritten_until_ns;
	uint32_t write_errno;
	uint32_t packed; // No byte of the file lies outside a block.
	uint32_t recorder; // Someone is emptying full slots.
	uint32_t doorbell; // Futex: there is work for the recorder.
	uint32_t progress; // Futex: the recorder did some.
	uint32_t exported; // Offset / 8 of the latest ATTACHMENT_JSON_STATE, or 0.
	uint64_t question; // Offset of a function block: should that function be recorded?
	union {
		uint64_t answer; // With FILE_FILTERED: the offset asked about, plus 1 for yes.
		uint64_t guest; // Without: a hash of the last other command that joined, or 0.
	};
	uint64_t boot; // Which machine is recording, or 0. Set once.
};

enum block_type {
	BLOCK_CHUNK = 1,
	BLOCK_SLOT,
	BLOCK_PROCESS,
	BLOCK_SITE,
	BLOCK_FUNCTION,
	BLOCK_EXIT,
	// The rest have a site_block's layout.
	BLOCK_LABEL, // A name, a category, and the id of the site or function with its line, or 0.
	BLOCK_LANE, // A name, and enum lane_flag.
	BLOCK_NOTE, // A warning, and a count.
	BLOCK_ATTACHMENT, // Bytes as the name, enum attachment_kind as the id, and a key.
};

enum lane_flag {
	LANE_NESTS = 1, // A span within another is its child. Otherwise the two are concurrent.
};

#define ATTACHMENT_MAX (1u << 20)

enum attachment_kind {
	ATTACHMENT_KERNEL_TICKS = 1,
	ATTACHMENT_JSON_STATE = 2, // How far FILE.json.lever has been converted.
	ATTACHMENT_ACTIVITY_NAMES = 3, // See trace/activity/stored.h for these two.
	ATTACHMENT_ACTIVITY = 4,
	ATTACHMENT_COMMAND = 5, // See command.h.
	ATTACHMENT_MPI = 16,
};

struct block {
	uint32_t magic;
	uint32_t type;
	uint32_t size; // To the next block, this header included.
	uint32_t checksum; // Never 0, except in a chunk that is still being written.
};

/** Followed by the program's name and the session's. */
struct process_block {
	struct block block;
	uint32_t process;
	uint32_t pid;
	uint32_t
		parent; // After a fork: the process whose site ids up to `inherited` hold here too.
	uint32_t inherited;
	uint64_t
		image; // Differs after an exec; equal for two copies of the runtime in one process.
	uint32_t name_size;
	uint32_t session_size;
};

/**
 * What a site id means. A BLOCK_SITE is followed by a name and a source file. A BLOCK_FUNCTION is
 * followed by a build id and an ELF file's path, and yields to a BLOCK_SITE of the same id.
 */
struct site_block {
	struct block block;
	uint32_t process;
	uint32_t id;
	uint64_t position; // A line, or a function's address as linked.
	uint32_t name_size;
	uint32_t file_size;
};

/** When a process stopped recording, which is where its unfinished zones end. */
struct exit_block {
	struct block block;
	uint32_t process; // Or 0 for the last one with this pid.
	uint32_t pid;
	struct clock_sync at; // With no ticks, it is only when the process was last seen alive.
};

/** A run of one thread's events. Followed by the thread's name, then the events. */
struct chunk_block {
	struct block block;
	uint64_t live; // The commit word, stored after each event. Outside the checksum.
	uint64_t sealed; // The commit word that the checksum vouches for.
	uint32_t stream; // One thread's events in this file.
	uint32_t sequence; // Within the stream. A missing number means missing events.
	uint32_t process;
	uint32_t tid;
	uint32_t open; // Zones open on the thread before the first event.
	uint32_t name_size;
	uint64_t start_ticks;
	struct clock_sync sync;
};

// A commit word counts bytes of events in its low 22 bits, then events, then zones, 21 bits each.
#define COMMIT_EVENT (1ull << 22)
#define COMMIT_ZONE (1ull << 43)
#define COMMIT_BYTES(word) ((uint32_t)((word) & (COMMIT_EVENT - 1)))
#define COMMIT_EVENTS(word) (((word) & (COMMIT_ZONE - 1)) / COMMIT_EVENT)
#define COMMIT_ZONES(word) ((word) / COMMIT_ZONE)

#define THREAD_NAME_MAX 255

/** A buffer that is used again and again. Followed by chunks. The checksum covers `block` alone. */
struct slot_block {
	struct block block;
	uint64_t owner; // SLOT_FREE, SLOT_FULL, or an odd number that names the process.
	uint64_t next; // Offset of the next slot, or 0.
	int64_t filled_ns; // While it is held: when the recorder last saw its owner alive.
	uint32_t chunks;
	uint32_t fill; // Bytes that the chunks take, while no thread holds the slot.
	uint64_t generation; // Rises each time the slot is emptied.
};

#define SLOT_FREE 0
#define SLOT_FULL 2

/*
 * An event starts with a head of 2, 3, 4 or 6 bytes: 2 bits choose that length, 1 bit says that a
 * site code follows, and the rest is the ticks since the event before. A head alone ends the
 * innermost zone; with a site code it begins one. A site code is 1 to 4 bytes: 2 bits of length,
 * then the id. The id 0 escapes to a record: a type byte, a site code, 8 bytes of value for the
 * types from RECORD_COUNTER on, and with RECORD_NAMED a 2-byte size and a name.
 */
#define HEAD_HAS_SITE 4
#define HEAD_SHORT_TICKS (1u << 13)
#define SITE_ID_MAX ((1u << 30) - 1)
#define EVENT_ROOM 32 // Writing an event touches at most this many bytes, plus its name.

enum record_type {
	RECORD_ZONE = 1,
	RECORD_MARK,
	RECORD_COUNTER, // The value is a double.
	RECORD_FLOW_BEGIN,
	RECORD_FLOW_END,
	RECORD_UNWIND, // End the zone at this depth; those inside it are unfinished.
	RECORD_ABANDON, // Zones deeper than this are unfinished.
	// Agents' records. In the place of a name they have fields.
	RECORD_END_WITH, // End the innermost zone. The value is its id, or 0.
	RECORD_MARK_WITH,
	RECORD_CAUSE, // The innermost zone has this id, which spans may give as their cause.
	RECORD_SEND, // A flow whose id holds across processes and files.
	RECORD_RECEIVE,
	RECORD_SPAN, // The value is its start. A span_head comes before the fields.
	RECORD_NAMED = 0x80,
};

struct __attribute__((packed)) span_head {
	int64_t end; // CLOCK_MONOTONIC, like the start.
	uint64_t id, cause;
	uint32_t lane;
};

static inline unsigned head_size(uint64_t head)
{
	return (0x06040302u >> (head & 3) * 8) & 0xff;
}

static inline uint64_t head_encode(uint64_t ticks, bool has_site)
{
	unsigned length = (ticks >= HEAD_SHORT_TICKS) + (ticks >= 1u << 21) + (ticks >= 1u << 29);
	return ticks << 3 | (has_site ? HEAD_HAS_SITE : 0) | length;
}

static inline unsigned site_code_size(uint32_t code)
{
	return (code & 3) + 1;
}

static inline uint32_t site_code_encode(uint32_t id)
{
	return id << 2 | (unsigned)((id >= 1u << 6) + (id >= 1u << 14) + (id >= 1u << 22));
}

_Static_assert(sizeof(struct file_header) == 256, "the header's layout is fixed");
_Static_assert(sizeof(struct chunk_block) == 80, "the chunk's layout is fixed");
_Static_assert(sizeof(struct slot_block) == 56, "the slot's layout is fixed");

/** Bytes of a chunk up to the end of its events, given a commit word. */
static inline uint64_t chunk_used(const struct chunk_block *chunk, uint64_t commit)
{
	return sizeof(*chunk) + (uint64_t)chunk->name_size + COMMIT_BYTES(commit);
}

/** A chunk's commit word, whether or not it has been sealed. */
static inline uint64_t chunk_commit(const struct chunk_block *chunk)
{
	return chunk->block.checksum ? chunk->sealed : chunk->live;
}

uint32_t lvr_header_checksum(const struct file_header *header);

/** The checksum that `block` should have. A chunk's sealed bytes must lie within its size. */
uint32_t lvr_block_checksum(const struct block *block);

/** Fill in the header of a block of `size` bytes, a multiple of 8, whose body is complete. */
void lvr_block_seal(struct block *block, enum block_type type, size_t size);

/** Vouch for a chunk's events so far. Its thread may be adding more at the same time. */
void lvr_chunk_seal(struct chunk_block *chunk);

#endif
