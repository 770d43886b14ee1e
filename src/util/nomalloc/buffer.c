#include "util/nomalloc/buffer.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#ifdef LEVER_SANITIZED
// Sanitizers see neither the bounds of a mapping nor that mremap() moved one.
static void *regrow(void *data, size_t from, size_t to)
{
	(void)from;
	return realloc(data, to);
}

static void release(void *data, size_t size)
{
	(void)size;
	free(data);
}
#else
static void *regrow(void *data, size_t from, size_t to)
{
	if (!data)
		return lvr_pages(to);
	void *moved = mremap(data, from, to, MREMAP_MAYMOVE);
	return moved == MAP_FAILED ? NULL : moved;
}

static void release(void *data, size_t size)
{
	munmap(data, size);
}
#endif

void lvr_buffer_deinit(struct buffer *buffer)
{
	if (buffer->data)
		release(buffer->data, buffer->capacity);
	*buffer = (struct buffer){ 0 };
}

bool lvr_buffer_reserve(struct buffer *buffer, size_t capacity)
{
	if (buffer->data && capacity <= buffer->capacity)
		return true;
	capacity = GREATER(capacity, GREATER(buffer->capacity * 2, 4096));
	char *data = regrow(buffer->data, buffer->capacity, capacity);
	if (!data)
		return false;
	buffer->data = data;
	buffer->capacity = capacity;
	return true;
}

bool lvr_buffer_resize(struct buffer *buffer, size_t size)
{
	if (!lvr_buffer_reserve(buffer, size))
		return false;
	if (size > buffer->size)
		memset(buffer->data + buffer->size, 0, size - buffer->size);
	buffer->size = size;
	return true;
}

void lvr_buffer_discard(struct buffer *buffer, size_t size)
{
	// Only whole pages, and this is a multiple of every page size. It fails for malloc's
	// memory.
	const size_t step = 1 << 16;
	if (size >= step)
		madvise(buffer->data, size / step * step, MADV_DONTNEED);
}
