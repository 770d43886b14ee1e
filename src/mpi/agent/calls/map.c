#include "mpi/agent/calls/map.h"

#include <sys/mman.h>

#define SIZE_LEAST 256

struct map_entry {
	uint64_t key, value;
};

void map_deinit(struct map *map)
{
	if (map->entries)
		munmap(map->entries, map->size * sizeof(*map->entries));
	*map = (struct map){ 0 };
}

static size_t home(const struct map *map, uint64_t key)
{
	return key * 0x9e3779b97f4a7c15 >> 32 & (map->size - 1);
}

static struct map_entry *probe(const struct map *map, uint64_t key)
{
	size_t i = home(map, key);
	while (map->entries[i].key && map->entries[i].key != key)
		i = (i + 1) & (map->size - 1);
	return &map->entries[i];
}

uint64_t *map_find(const struct map *map, uint64_t key)
{
	struct map_entry *entry = map->count ? probe(map, key) : NULL;
	return entry && entry->key ? &entry->value : NULL;
}

static bool grow(struct map *map)
{
	struct map larger = { .size = GREATER(map->size * 2, SIZE_LEAST), .count = map->count };
	larger.entries = lvr_pages(larger.size * sizeof(*larger.entries));
	if (!larger.entries)
		return false;
	for (size_t i = 0; i < map->size; i++) {
		if (map->entries[i].key)
			*probe(&larger, map->entries[i].key) = map->entries[i];
	}
	map_deinit(map);
	*map = larger;
	return true;
}

uint64_t *map_add(struct map *map, uint64_t key)
{
	uint64_t *value = map_find(map, key);
	if (value || (map->count >= map->size / 2 && !grow(map)))
		return value;
	struct map_entry *entry = probe(map, key);
	*entry = (struct map_entry){ key, 0 };
	map->count++;
	return &entry->value;
}

void map_remove(struct map *map, uint64_t key)
{
	if (!map_find(map, key))
		return;
	size_t mask = map->size - 1, hole = (size_t)(probe(map, key) - map->entries);
	// Move back those that would no longer be found.
	for (size_t i = (hole + 1) & mask; map->entries[i].key; i = (i + 1) & mask) {
		if (((i - home(map, map->entries[i].key)) & mask) >= ((i - hole) & mask)) {
			map->entries[hole] = map->entries[i];
			hole = i;
		}
	}
	map->entries[hole].key = 0;
	map->count--;
}
