/*
 * Typed values that agents store with an event, and that readers get as its JSON args. Each is a
 * key byte and a LEB128 number; for text, that number is a size and the bytes follow.
 */
#ifndef LEVER_FORMAT_FIELDS_H
#define LEVER_FORMAT_FIELDS_H

#include "util/nomalloc/out.h"

#define FIELDS_MAX 1024
#define FIELD_FIRST_HEX 160 // Shown as "0x...", since JSON cannot hold 64 bits.
#define FIELD_FIRST_TEXT 192

/** Keys are part of the format: a number is never given another meaning. */
#define FIELD_KEYS(X)                                     \
	/* Device work and its calls: 1 to 63. */         \
	X(1, BYTES, "bytes")                              \
	X(2, DEVICE, "device")                            \
	X(3, QUEUE, "stream")                             \
	X(4, RESULT, "result")                            \
	X(5, THREAD, "thread")                            \
	X(6, GRID_X, "grid x")                            \
	X(7, GRID_Y, "grid y")                            \
	X(8, GRID_Z, "grid z")                            \
	X(9, BLOCK_X, "block x")                          \
	X(10, BLOCK_Y, "block y")                         \
	X(11, BLOCK_Z, "block z")                         \
	X(12, BLOCKING, "blocking")                       \
	X(13, ASYNC, "async")                             \
	X(14, ENQUEUED, "enqueue time only")              \
	X(15, OFFSET, "offset")                           \
	X(16, CALL, "call")                               \
	X(17, GRAPH, "graph")                             \
	X(18, VALUE, "value")                             \
	X(19, TYPE, "device type")                        \
	X(20, HASH_NS, "hashing ns")                      \
	X(21, WAITER, "waiter")                           \
	X(22, AWAITED_QUEUE, "awaited stream")            \
	X(23, QUEUE_FLAGS, "stream flags")                \
	X(24, MIGRATED, "migrated")                       \
	X(25, REGISTERS, "registers")                     \
	X(26, SHARED, "shared memory")                    \
	X(27, UNITS, "multiprocessors")                   \
	X(28, UNIT_THREADS, "threads per multiprocessor") \
	X(29, UNIT_BLOCKS, "blocks per multiprocessor")   \
	/* Vulkan: 64 to 79. */                           \
	X(64, LAUNCH, "launch")                           \
	X(65, COMMAND_BUFFERS, "command buffers")         \
                                                          \
	/* MPI: 80 to 111, three hashes, and lists. */    \
	X(80, MPI_PEER, "peer")                           \
	X(81, MPI_TAG, "tag")                             \
	X(82, MPI_SOURCE, "source")                       \
	X(83, MPI_RECEIVED, "received")                   \
	X(84, MPI_RANKS, "ranks")                         \
	X(85, MPI_NEEDED, "needed")                       \
	X(86, MPI_POLLED, "polled ns")                    \
	X(87, MPI_POSTING, "posting")                     \
	X(88, MPI_ORDER, "order")                         \
	X(89, MPI_LOCK_STEP, "lock step")                 \
	X(189, MPI_WINDOW, "window")                      \
	X(190, MPI_COLLECTIVE, "collective")              \
	X(191, MPI_MESSAGE, "message")                    \
	X(251, MPI_PARTNERS, "partners")                  \
	X(252, MPI_POSTINGS, "postings")                  \
	X(253, MPI_ARRIVALS, "arrivals")                  \
	X(254, MPI_COLLECTIVES, "collectives")            \
	X(255, MPI_SENDS, "sends")                        \
	/* Addresses and hashes: 160 to 191. */           \
	X(160, HOST, "host address")                      \
	X(161, ADDRESS, "device address")                 \
	X(162, HASH, "content hash")                      \
	X(163, HANDLE, "returned")                        \
	X(164, EVENT, "event")                            \
	X(165, NODE, "node")                              \
	X(166, AFTER_NODE, "after node")                  \
	/* Text: 192 to 255. */                           \
	X(192, DETAIL, "detail")                          \
	X(193, ARRAY, "array")

enum field_key {
#define FIELD_KEY(number, name, text) FIELD_##name = (number),
	FIELD_KEYS(FIELD_KEY)
#undef FIELD_KEY
};

/** Only `size` has to start at zero. What does not fit is left out, and text is shortened. */
struct fields {
	size_t size;
	uint8_t data[FIELDS_MAX];
};

#define FIELD_ROOM 11 // A key and the longest number.

static inline void fields_put_raw(struct fields *fields, enum field_key key, uint64_t value)
{
	if (fields->size + FIELD_ROOM > FIELDS_MAX)
		return;
	uint8_t *p = fields->data + fields->size;
	*p++ = (uint8_t)key;
	for (; value >= 0x80; value >>= 7)
		*p++ = (uint8_t)(value | 0x80);
	*p++ = (uint8_t)value;
	fields->size = (size_t)(p - fields->data);
}

static inline void fields_put(struct fields *fields, enum field_key key, int64_t value)
{
	fields_put_raw(fields, key, (uint64_t)value << 1 ^ (value < 0 ? ~0ull : 0));
}

static inline void fields_put_hex(struct fields *fields, enum field_key key, uint64_t value)
{
	fields_put_raw(fields, key, value);
}

static inline void fields_put_text(struct fields *fields, enum field_key key, struct str text)
{
	if (fields->size + FIELD_ROOM > FIELDS_MAX)
		return;
	size_t size = LESSER(text.size, FIELDS_MAX - FIELD_ROOM - fields->size);
	fields_put_raw(fields, key, size);
	memcpy(fields->data + fields->size, text.data, size);
	fields->size += size;
}

/** One of the stored fields. */
struct field {
	uint8_t key;
	uint64_t value; // Below FIELD_FIRST_HEX, an int64_t.
	struct str text;
};

/** Take the first field off `stored`. False if no whole one is left. */
static inline bool fields_next(struct str *stored, struct field *ret)
{
	const uint8_t *bytes = (const uint8_t *)stored->data;
	uint64_t value = 0;
	size_t at = 1;
	for (bool more = true; more; more = bytes[at++] & 0x80) {
		if (at >= stored->size || at == FIELD_ROOM)
			return false;
		value |= (uint64_t)(bytes[at] & 0x7f) << 7 * (at - 1);
	}
	size_t size = bytes[0] >= FIELD_FIRST_TEXT ? value : 0;
	if (size > stored->size - at)
		return false;
	*ret = (struct field){ bytes[0],
			       bytes[0] < FIELD_FIRST_HEX ? value >> 1 ^ -(value & 1) : value,
			       { stored->data + at, size } };
	*stored = (struct str){ stored->data + at + size, stored->size - at - size };
	return true;
}

/** What an event's `args` point to if they start with a NUL; see `takes_stored_args`. */
struct __attribute__((packed)) stored_args {
	char nul;
	uint16_t size;
	uint64_t id, cause;
	char fields[];
};

/** The most that lvr_fields_write() writes. */
#define FIELDS_JSON_MAX (32u << 10)

/** Write stored fields as a JSON object and a NUL, after "id" and "cause" unless those are 0. */
void lvr_fields_write(struct out *out, uint64_t id, uint64_t cause, struct str stored);

#endif
