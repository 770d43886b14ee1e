#include "gpu/agents/vulkan/map.h"

#include <stdlib.h>

static struct entry **bucket(struct map *map, uint64_t key)
{
	return map->size ? &map->buckets[(key * 0x9e3779b97f4a7c15u >> 32) & (map->size - 1)] :
			   &map->only;
}

static void visit_all(struct map *map, void (*visit)(struct entry *, void *), void *context)
{
	for (size_t i = 0; i < (map->size ? map->size : 1); i++) {
		struct entry *entry = map->size ? map->buckets[i] : map->only;
		for (struct entry *next; entry; entry = next) {
			next = entry->next;
			visit(entry, context);
		}
	}
}

static void append(struct entry *entry, void *map)
{
	struct entry **link = bucket(map, entry->key);
	while (*link)
		link = &(*link)->next;
	entry->next = NULL;
	*link = entry;
}

/** Without memory, the chains just get longer. */
static void grow(struct map *map)
{
	struct map grown = { .size = map->size ? map->size * 4 : 16 };
	grown.buckets = calloc(grown.size, sizeof(struct entry *));
	if (!grown.buckets)
		return;
	visit_all(map, append, &grown);
	free(map->buckets);
	map->buckets = grown.buckets;
	map->size = grown.size;
}

void map_add(struct map *map, struct entry *entry, uint64_t key)
{
	pthread_mutex_lock(&map->lock);
	if (++map->count > map->size + 1)
		grow(map);
	*entry = (struct entry){ *bucket(map, key), key };
	*bucket(map, key) = entry;
	pthread_mutex_unlock(&map->lock);
}

static void *look_up(struct map *map, uint64_t key, bool take)
{
	pthread_mutex_lock(&map->lock);
	struct entry **link = bucket(map, key);
	while (*link && (*link)->key != key)
		link = &(*link)->next;
	struct entry *entry = *link;
	if (entry && take) {
		*link = entry->next;
		map->count--;
	}
	pthread_mutex_unlock(&map->lock);
	return entry;
}

void *map_find(struct map *map, uint64_t key)
{
	return look_up(map, key, false);
}

void *map_take(struct map *map, uint64_t key)
{
	return look_up(map, key, true);
}

void map_visit(struct map *map, void (*visit)(struct entry *entry, void *context), void *context)
{
	pthread_mutex_lock(&map->lock);
	visit_all(map, visit, context);
	pthread_mutex_unlock(&map->lock);
}

void map_deinit(struct map *map, void (*destroy)(struct entry *entry, void *context), void *context)
{
	visit_all(map, destroy, context);
	free(map->buckets);
	*map = (struct map){ 0 };
}
