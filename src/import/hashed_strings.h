/*
 * The strings of one trace, numbered from 0, which is the empty one. Most of a trace is symbols
 * that run to kilobytes, so each is hashed once and is known by its 64-bit hash from then on: here,
 * in the trace that it is compared with, and in a table of totals. Among a million, the chance that
 * any two are taken for one is 1 in 37 million.
 */
#ifndef LEVER_IMPORT_HASHED_STRINGS_H
#define LEVER_IMPORT_HASHED_STRINGS_H

#include "util/memory.h"
#include "util/nomalloc/intern.h"

#define BUILD_NONE MAP_NO_ROW

struct build_string {
	uint64_t hash;
	size_t offset, size;
};

/** Starts zeroed, and is then cleared before use. */
struct build_strings {
	VECTOR(char) bytes;
	struct map list; // struct build_string
};

/** Keeps its memory. */
void build_strings_clear(struct build_strings *strings);
void build_strings_deinit(struct build_strings *strings);

/** `text` may not be one of these strings, or part of one. */
uint32_t build_strings_add(struct build_strings *strings, struct str text);

/** BUILD_NONE if there is none with this hash. */
uint32_t build_strings_find(const struct build_strings *strings, uint64_t hash);

/** Valid until the next is added. A NUL follows. */
static inline struct str build_strings_get(const struct build_strings *strings, uint32_t id)
{
	const struct build_string *string = &MAP_ROWS(&strings->list, struct build_string)[id];
	return (struct str){ strings->bytes.items + string->offset, string->size };
}

uint64_t build_hash(struct str text);

/** Of two hashes, in this order. */
uint64_t build_hash_pair(uint64_t first, uint64_t second);

#endif
