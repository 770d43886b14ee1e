/* Numbers byte strings from 0 in order of first sight: a map whose keys are text, or structs. */
#ifndef LEVER_UTIL_NOMALLOC_INTERN_H
#define LEVER_UTIL_NOMALLOC_INTERN_H

#include "util/nomalloc/map.h"

#define INTERN_NONE MAP_NO_ROW

/** Borrowed bytes, which may hold NULs and need not be UTF-8. */
struct str {
	const char *data;
	size_t size;
};

#define STR(literal) ((struct str){ "" literal, sizeof(literal) - 1 })
/** The bytes of an lvalue, which must have no padding. */
#define STR_OF(object) ((struct str){ (const char *)&(object), sizeof(object) })

static inline struct str str_from(const char *text)
{
	return (struct str){ text ? text : "", text ? strlen(text) : 0 };
}

static inline bool str_equal(struct str a, struct str b)
{
	return a.size == b.size && memcmp(a.data, b.data, a.size) == 0;
}

static inline bool str_ends_with(struct str text, struct str end)
{
	return text.size >= end.size &&
	       memcmp(text.data + text.size - end.size, end.data, end.size) == 0;
}

/** Starts zeroed. */
struct intern {
	struct buffer bytes;
	struct map spans; // struct intern_span, by the bytes that it spans.
};

struct intern_span {
	size_t offset;
	size_t size;
};

void lvr_intern_deinit(struct intern *intern);

/** The key's id, which is new if it equals the count before. INTERN_NONE when out of memory. */
uint32_t lvr_intern_add(struct intern *intern, struct str key);

/** The key's id, or INTERN_NONE. */
uint32_t lvr_intern_find(const struct intern *intern, struct str key);

static inline uint32_t intern_count(const struct intern *intern)
{
	return intern->spans.count;
}

/** Valid until the next key is added, so not itself a key to add. 8-aligned; a NUL follows. */
static inline struct str intern_get(const struct intern *intern, uint32_t id)
{
	const struct intern_span *span = &MAP_ROWS(&intern->spans, struct intern_span)[id];
	return (struct str){ intern->bytes.data + span->offset, span->size };
}

#endif
