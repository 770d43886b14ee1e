/* Buffered output that remembers its first error, and files that appear whole or not at all. */
#ifndef LEVER_UTIL_NOMALLOC_OUT_H
#define LEVER_UTIL_NOMALLOC_OUT_H

#include "util/nomalloc/intern.h"
#include "util/nomalloc/replace.h"

#include <limits.h>

#define OUT_CAPACITY (256u << 10)

struct out {
	int fd;
	int error;
	char *data;
	size_t size;
	/** Takes what is flushed, if set. Returns 0 or an errno value. */
	int (*filter)(struct out *out, const char *data, size_t size);
	void *filter_state;
	bool owns_fd;
	char path[PATH_MAX], temporary[PATH_MAX];
};

/** Write to a borrowed descriptor. These two return 0 or an errno value. */
int lvr_out_open_fd(struct out *out, int fd);
/**
 * Write a file that takes the name `path` only when closed, unless a file of another kind has that
 * name. Pipes and devices are just opened.
 */
int lvr_out_create(struct out *out, const char *path, file_kind *kind);

/** Flush and close, and return the first error. With one, a file that was being created is gone. */
int lvr_out_close(struct out *out);

void lvr_out_flush(struct out *out);
void lvr_out_long(struct out *out, const void *data, size_t size);

static inline void out_bytes(struct out *out, const void *data, size_t size)
{
	if (UNLIKELY(size > OUT_CAPACITY - out->size)) {
		lvr_out_long(out, data, size);
		return;
	}
	memcpy(out->data + out->size, data, size);
	out->size += size;
}

static inline void out_text(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

static inline void out_char(struct out *out, char c)
{
	out_bytes(out, &c, 1);
}

void lvr_out_int(struct out *out, int64_t value);

/** A finite number in the fewest digits that read back exactly, whatever the locale. */
void lvr_out_double(struct out *out, double value);

/** Whether a terminal might act on this character instead of showing it. */
static inline bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0);
}

/** The length of the UTF-8 character that `text` starts with, or 0 if it is not a valid one. */
size_t lvr_utf8_decode(struct str text, uint32_t *ret);

/** The length of `text` cut to at most `limit` bytes, and not within a character. */
size_t lvr_utf8_shorten(struct str text, size_t limit);

#endif
