/*
 * The hash map, which needs no malloc. It holds rows of one type, numbered from 0 as they are
 * added, and finds a row by the 64-bit key that it begins with. For keys of other sizes, see
 * intern.h.
 */
#ifndef LEVER_UTIL_NOMALLOC_MAP_H
#define LEVER_UTIL_NOMALLOC_MAP_H

#include "util/nomalloc/buffer.h"

#include <string.h>

/** Starts zeroed. Adding or removing a row may move the others. */
struct map {
	struct buffer rows;
	// Open addressing, at most half full. A slot is 0, or has a row's hash in its high half
	// and the row's number plus 1 in its low half.
	struct buffer slots;
	uint32_t count;
};

#define MAP_ROWS(map, type) BUFFER_ITEMS(&(map)->rows, type)
/** NULL if there is none. */
#define MAP_FIND(map, type, key) ((type *)map_find(map, sizeof(type), key))
/** Finds the row, or adds one that is zero but for its key. NULL when out of memory. */
#define MAP_ADD(map, type, key) ((type *)map_add(map, sizeof(type), key))
/** If it is there. The last row takes its number. */
#define MAP_REMOVE(map, type, key) lvr_map_remove(map, sizeof(type), key)

void lvr_map_deinit(struct map *map);

/** Remove all rows, and keep the memory for about as many. */
void lvr_map_clear(struct map *map);

void lvr_map_remove(struct map *map, size_t row_size, uint64_t key);

/* The slots, for rows with any kind of key. */

#define MAP_NO_ROW UINT32_MAX

/** MAP_NO_ROW if the slot is empty. */
static inline uint32_t map_slot_row(uint64_t slot)
{
	return (uint32_t)slot - 1;
}

/** The slot whose row `matches`, or the empty one where it belongs. The map must have slots. */
static ALWAYS_INLINE uint64_t *
map_probe(const struct map *map, uint32_t hash,
	  bool (*matches)(const struct map *map, uint32_t row, const void *key), const void *key)
{
	uint64_t *slots = BUFFER_ITEMS(&map->slots, uint64_t);
	size_t mask = BUFFER_COUNT(&map->slots, uint64_t) - 1, i = hash & mask;
	while (slots[i] && (slots[i] >> 32 != hash || !matches(map, map_slot_row(slots[i]), key)))
		i = (i + 1) & mask;
	return &slots[i];
}

/** Add a zeroed row, whose key is not there yet. NULL when out of memory. */
void *lvr_map_append(struct map *map, size_t row_size, uint32_t hash);

/* Rows that begin with a 64-bit key. */

struct map_key {
	uint64_t value;
	size_t row_size;
};

static inline uint32_t map_hash(uint64_t key)
{
	return (uint32_t)(key * 0x9e3779b97f4a7c15ull >> 32);
}

static inline bool map_row_has_key(const struct map *map, uint32_t row, const void *wanted)
{
	const struct map_key *key = wanted;
	return memcmp(map->rows.data + row * key->row_size, &key->value, sizeof(key->value)) == 0;
}

/** The number of the row with this key, or MAP_NO_ROW. */
static inline uint32_t map_find_number(const struct map *map, size_t row_size, uint64_t key)
{
	struct map_key wanted = { key, row_size };
	return map->count ? map_slot_row(*map_probe(map, map_hash(key), map_row_has_key, &wanted)) :
			    MAP_NO_ROW;
}

static inline void *map_find(const struct map *map, size_t row_size, uint64_t key)
{
	uint32_t row = map_find_number(map, row_size, key);
	return row == MAP_NO_ROW ? NULL : map->rows.data + row * row_size;
}

/** Add a row for a key that is not there yet. NULL when out of memory. */
static inline void *map_add_new(struct map *map, size_t row_size, uint64_t key)
{
	void *row = lvr_map_append(map, row_size, map_hash(key));
	return row ? memcpy(row, &key, sizeof(key)) : NULL;
}

static inline void *map_add(struct map *map, size_t row_size, uint64_t key)
{
	void *row = map_find(map, row_size, key);
	return row ? row : map_add_new(map, row_size, key);
}

/** Begin to load the row that probably has this key, in order to write to it. */
static inline void map_prefetch(const struct map *map, size_t row_size, uint64_t key)
{
	size_t mask = BUFFER_COUNT(&map->slots, uint64_t) - 1;
	uint64_t slot = map->count ? BUFFER_ITEMS(&map->slots, uint64_t)[map_hash(key) & mask] : 0;
	if (slot) {
		const char *row = map->rows.data + map_slot_row(slot) * row_size;
		__builtin_prefetch(row, 1);
		__builtin_prefetch(row + row_size - 1, 1);
	}
}

#endif
