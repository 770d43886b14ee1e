/*
 * Numbers the things that one trace's events are about, and holds a figure for each event. Keys are
 * small numbers already, so they index an array, which is quicker than a struct map.
 */
#ifndef LEVER_COMPILE_INDEX_H
#define LEVER_COMPILE_INDEX_H

#include "compile/trace.h"

/** Give a vector `size` items, with every byte set to `byte`. */
#define VECTOR_FILL(vector, size, byte)                                         \
	((vector)->count = (size), VECTOR_RESERVE(vector, (vector)->count + 1), \
	 (void)memset((vector)->items, byte, (vector)->count * sizeof(*(vector)->items)))

struct build_identity {
	uint32_t group; // Any number.
	uint32_t key; // One of the trace's strings.
	uint32_t next; // With the same key.
};

/** Starts zeroed. */
struct build_index {
	VECTOR(struct build_identity) list;
	VECTOR(uint32_t) first; // By key.
};

static inline void build_index_clear(struct build_index *index)
{
	index->list.count = index->first.count = 0;
}

static inline void build_index_deinit(struct build_index *index)
{
	free(index->list.items);
	free(index->first.items);
}

/** BUILD_NONE if there is none, or if `key` is. */
static inline uint32_t build_index_find(const struct build_index *index, uint32_t group,
					uint32_t key)
{
	uint32_t id = key < index->first.count ? index->first.items[key] : BUILD_NONE;
	while (id != BUILD_NONE && index->list.items[id].group != group)
		id = index->list.items[id].next;
	return id;
}

/** The number is new if it equals the count before. */
static inline uint32_t build_index_add(struct build_index *index, uint32_t group, uint32_t key)
{
	uint32_t id = build_index_find(index, group, key);
	if (id != BUILD_NONE)
		return id;
	while (index->first.count <= key)
		VECTOR_PUSH(&index->first, BUILD_NONE);
	VECTOR_PUSH(&index->list, (struct build_identity){ group, key, index->first.items[key] });
	return index->first.items[key] = (uint32_t)index->list.count - 1;
}

#endif
