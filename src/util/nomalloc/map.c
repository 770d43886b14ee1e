#include "util/nomalloc/map.h"

#define SLOT_BYTES_LEAST 4096

void lvr_map_deinit(struct map *map)
{
	lvr_buffer_deinit(&map->rows);
	lvr_buffer_deinit(&map->slots);
	map->count = 0;
}

void lvr_map_clear(struct map *map)
{
	// One large use should not make every later clearing slow.
	if (map->slots.size > SLOT_BYTES_LEAST &&
	    map->count < BUFFER_COUNT(&map->slots, uint64_t) / 16)
		map->slots.size /= 2;
	if (map->count)
		memset(map->slots.data, 0, map->slots.size);
	map->rows.size = map->count = 0;
}

static void place(const struct buffer *table, uint64_t slot)
{
	uint64_t *slots = BUFFER_ITEMS(table, uint64_t);
	size_t mask = BUFFER_COUNT(table, uint64_t) - 1, i = slot >> 32 & mask;
	while (slots[i])
		i = (i + 1) & mask;
	slots[i] = slot;
}

static bool grow(struct map *map)
{
	struct buffer grown = { 0 };
	if (map->count >= 1u << 31 ||
	    !lvr_buffer_resize(&grown, GREATER(map->slots.size * 2, SLOT_BYTES_LEAST)))
		return false;
	const uint64_t *slots = BUFFER_ITEMS(&map->slots, uint64_t);
	for (size_t i = 0, count = BUFFER_COUNT(&map->slots, uint64_t); i < count; i++) {
		if (slots[i])
			place(&grown, slots[i]);
	}
	lvr_buffer_deinit(&map->slots);
	map->slots = grown;
	return true;
}

void *lvr_map_append(struct map *map, size_t row_size, uint32_t hash)
{
	size_t at = map->rows.size;
	if ((map->count >= BUFFER_COUNT(&map->slots, uint64_t) / 2 && !grow(map)) ||
	    (at + row_size > map->rows.capacity && !lvr_buffer_reserve(&map->rows, at + row_size)))
		return NULL;
	place(&map->slots, (uint64_t)hash << 32 | ++map->count);
	map->rows.size += row_size;
	return memset(map->rows.data + at, 0, row_size);
}

static uint64_t *slot_of(const struct map *map, size_t row_size, uint64_t key)
{
	return map_probe(map, map_hash(key), map_row_has_key, &(struct map_key){ key, row_size });
}

void lvr_map_remove(struct map *map, size_t row_size, uint64_t key)
{
	uint64_t *slot = map->count ? slot_of(map, row_size, key) : NULL;
	if (!slot || !*slot)
		return;

	uint32_t row = map_slot_row(*slot), last = --map->count;
	map->rows.size -= row_size;
	if (row != last) {
		const char *moved = map->rows.data + map->rows.size;
		memcpy(&key, moved, sizeof(key));
		*slot_of(map, row_size, key) -= last - row;
		memcpy(map->rows.data + row * row_size, moved, row_size);
	}

	// A search stops at an empty slot, so move back those that the hole would hide.
	uint64_t *slots = BUFFER_ITEMS(&map->slots, uint64_t);
	size_t mask = BUFFER_COUNT(&map->slots, uint64_t) - 1, hole = (size_t)(slot - slots);
	for (size_t i = (hole + 1) & mask; slots[i]; i = (i + 1) & mask) {
		if (((i - (slots[i] >> 32)) & mask) >= ((i - hole) & mask)) {
			slots[hole] = slots[i];
			hole = i;
		}
	}
	slots[hole] = 0;
}
