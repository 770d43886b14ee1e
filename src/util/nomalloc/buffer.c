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

#define MERGED_MIN 256

struct heap {
	char *items;
	size_t item_size;
	int (*compare)(const void *, const void *);
};

static char *item(const struct heap *heap, size_t i)
{
	return heap->items + i * heap->item_size;
}

static void exchange(const struct heap *heap, size_t a, size_t b)
{
	char held[64];
	memcpy(held, item(heap, a), heap->item_size);
	memcpy(item(heap, a), item(heap, b), heap->item_size);
	memcpy(item(heap, b), held, heap->item_size);
}

static void sift_down(const struct heap *heap, size_t parent, size_t count)
{
	for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
		if (child + 1 < count &&
		    heap->compare(item(heap, child), item(heap, child + 1)) < 0)
			child++;
		if (heap->compare(item(heap, parent), item(heap, child)) >= 0)
			break;
		exchange(heap, parent, child);
	}
}

static void heap_sort(const struct heap *heap, size_t count)
{
	for (size_t i = count / 2; i-- > 0;)
		sift_down(heap, i, count);
	while (count > 1) {
		exchange(heap, 0, --count);
		sift_down(heap, 0, count);
	}
}

/** Merge two runs that follow each other. `spare` has room for the first. */
static void merge(const struct heap *heap, size_t first, size_t middle, size_t end, char *spare)
{
	const size_t size = heap->item_size;
	char *to = item(heap, first), *right = item(heap, middle), *stop = item(heap, end);
	if (heap->compare(right - size, right) <= 0)
		return;
	char *left = spare, *left_stop = mempcpy(spare, to, (size_t)(right - to));
	for (; left < left_stop && right < stop; to += size) {
		char **from = heap->compare(left, right) <= 0 ? &left : &right;
		memcpy(to, *from, size);
		*from += size;
	}
	memcpy(to, left, (size_t)(left_stop - left));
}

void lvr_buffer_sort(struct buffer *buffer, size_t item_size,
		     int (*compare)(const void *, const void *))
{
	const struct heap heap = { buffer->data, item_size, compare };
	size_t count = buffer->size / item_size;

	// Most of what is large is nearly in order, and then hardly touches the spare pages.
	struct buffer spare = { 0 };
	if (count < MERGED_MIN || !lvr_buffer_reserve(&spare, buffer->size)) {
		heap_sort(&heap, count);
		return;
	}
	for (size_t width = 1; width < count; width *= 2) {
		for (size_t first = 0; first + width < count; first += 2 * width)
			merge(&heap, first, first + width, LESSER(first + 2 * width, count),
			      spare.data);
	}
	lvr_buffer_deinit(&spare);
}
