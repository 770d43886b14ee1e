/*
 * A stable merge sort that is quick when most items are in order already, as a trace's are. It is
 * for many items, whose comparison it inlines, and for code that may not call malloc, as qsort()
 * does. Anything else uses qsort(), or VECTOR_SORT().
 */
#ifndef LEVER_UTIL_NOMALLOC_SORT_H
#define LEVER_UTIL_NOMALLOC_SORT_H

#include "util/nomalloc/buffer.h"

#include <string.h>

/** Merge the sorted runs [first, middle) and [middle, end). `spare` has room for the first. */
static ALWAYS_INLINE void sort_merge(char *first, char *middle, const char *end, size_t size,
				     int (*compare)(const void *, const void *), char *spare)
{
	// Only those of the first run that belong after the start of the second have to move.
	char *to = middle;
	while (to > first && compare(middle, to - size) < 0)
		to -= size;
	if (to == middle)
		return;
	const char *left = spare, *left_end = mempcpy(spare, to, (size_t)(middle - to));
	for (const char *right = middle; left < left_end; to += size) {
		if (right < end && compare(right, left) < 0) {
			memcpy(to, right, size);
			right += size;
		} else {
			memcpy(to, left, size);
			left += size;
		}
	}
}

/** As qsort(). `spare` has room for half of the items. */
static ALWAYS_INLINE void sort_items(void *items, size_t count, size_t size,
				     int (*compare)(const void *, const void *), void *spare)
{
	char *base = items;
	size_t ordered = 1;
	while (ordered < count && compare(base + ordered * size, base + (ordered - 1) * size) >= 0)
		ordered++;
	if (ordered >= count)
		return;
	// Runs are counted from the back, so that the first of two is never the longer.
	for (size_t run = size, all = count * size; run < all; run *= 2) {
		for (size_t end = all; end > run;) {
			size_t first = end > 2 * run ? end - 2 * run : 0;
			sort_merge(base + first, base + end - run, base + end, size, compare,
				   spare);
			end = first;
		}
	}
}

/** False when out of memory, and then nothing has moved. */
static ALWAYS_INLINE bool sort_buffer(struct buffer *buffer, size_t item_size,
				      int (*compare)(const void *, const void *))
{
	struct buffer spare = { 0 };
	if (buffer->size <= item_size)
		return true;
	if (!lvr_buffer_reserve(&spare, buffer->size / 2))
		return false;
	sort_items(buffer->data, buffer->size / item_size, item_size, compare, spare.data);
	lvr_buffer_deinit(&spare);
	return true;
}

/**
 * Binary search: how many of the numbers `i` below `count` satisfy `holds`, an expression in `i`
 * that is true up to some number and false from there on.
 */
// NOLINTBEGIN(bugprone-macro-parentheses): `i` is a name.
#define COUNT_LEADING(i, count, holds)                        \
	__extension__({                                       \
		size_t low_ = 0;                              \
		for (size_t high_ = (count); low_ < high_;) { \
			size_t i = low_ + (high_ - low_) / 2; \
			if (holds)                            \
				low_ = i + 1;                 \
			else                                  \
				high_ = i;                    \
		}                                             \
		low_;                                         \
	})
// NOLINTEND(bugprone-macro-parentheses)

#endif
