/* Parses the events of a chunk. For the reader's own files. */
#ifndef LEVER_FORMAT_STORED_H
#define LEVER_FORMAT_STORED_H

#include "format/layout.h"
#include "util/nomalloc/intern.h"

/** An event as stored. Only zones' ends have no type. */
struct stored {
	uint64_t ticks; // Since the event before.
	unsigned type;
	uint32_t id;
	uint64_t value;
	struct str name; // `data` is NULL unless the record carries one.
};

static inline uint64_t stored_load(const uint8_t *p, unsigned size)
{
	uint64_t word;
	memcpy(&word, p, sizeof(word));
	return word & ~0ull >> (64 - 8 * size);
}

static inline const uint8_t *stored_site(const uint8_t *p, uint32_t *ret)
{
	unsigned size = site_code_size(*p);
	*ret = (uint32_t)stored_load(p, size) >> 2;
	return p + size;
}

/** Returns where the event ends, which is past `end` if it is not whole. */
static ALWAYS_INLINE const uint8_t *stored_parse(const uint8_t *p, const uint8_t *end,
						 struct stored *ret)
{
	unsigned size = head_size(*p);
	uint64_t head = stored_load(p, size);
	p += size;
	*ret = (struct stored){ .ticks = head >> 3 };
	if (!(head & HEAD_HAS_SITE))
		return p;
	ret->type = RECORD_ZONE;
	p = stored_site(p, &ret->id);
	if (LIKELY(ret->id))
		return p;

	bool named = *p & RECORD_NAMED;
	ret->type = *p & ~RECORD_NAMED;
	p = stored_site(p + 1, &ret->id);
	if (ret->type >= RECORD_COUNTER) {
		ret->value = stored_load(p, 8);
		p += 8;
	}
	if (named) {
		ret->name = (struct str){ (const char *)p + 2, stored_load(p, 2) };
		p += 2;
		p = p > end || ret->name.size > (size_t)(end - p) ? end + 1 : p + ret->name.size;
	}
	return ret->type ? p : end + 1;
}

static inline const uint8_t *chunk_events(const struct chunk_block *chunk)
{
	return (const uint8_t *)chunk + chunk_used(chunk, 0);
}

#endif
