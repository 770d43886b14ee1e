/*
 * A growing array on pages of its own. The runtime may be asked to finish a trace by an exit()
 * that interrupted malloc, so the code that it shares with the tool allocates this way.
 */
#ifndef LEVER_UTIL_NOMALLOC_BUFFER_H
#define LEVER_UTIL_NOMALLOC_BUFFER_H

#include "util/nomalloc/sys.h"

/** Starts zeroed. Growing may move `data`. */
struct buffer {
	char *data;
	size_t size;
	size_t capacity;
};

#define BUFFER_ITEMS(buffer, type) ((type *)(void *)(buffer)->data)
#define BUFFER_COUNT(buffer, type) ((buffer)->size / sizeof(type))
/** Append a copy of the lvalue `item`. False when out of memory. */
#define BUFFER_PUSH(buffer, item) lvr_buffer_append(buffer, &(item), sizeof(item))

void lvr_buffer_deinit(struct buffer *buffer);

/** Make room for `capacity` bytes in all. */
bool lvr_buffer_reserve(struct buffer *buffer, size_t capacity);

/** Set the size. Bytes that are added are zero. */
bool lvr_buffer_resize(struct buffer *buffer, size_t size);

/** Give back the memory of the first `size` bytes, which are not read again. */
void lvr_buffer_discard(struct buffer *buffer, size_t size);

static inline bool lvr_buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (UNLIKELY(buffer->size + size >= buffer->capacity) &&
	    !lvr_buffer_reserve(buffer, buffer->size + size + 1))
		return false;
	// NOLINTNEXTLINE(clang-analyzer-unix.cstring.NullArg): with capacity, there is data.
	__builtin_memcpy(buffer->data + buffer->size, data, size);
	buffer->size += size;
	return true;
}

#endif
