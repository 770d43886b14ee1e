/*
 * Remembers which node of a call tree each path leads to. A large tree misses the CPU's cache at
 * every zone. A path's hash is known from the events alone, with no look at the tree, so the misses
 * of a whole batch can be waited for together.
 */
#ifndef LEVER_ZONES_PATH_CACHE_H
#define LEVER_ZONES_PATH_CACHE_H

#include "util/memory.h"

#include <stdint.h>
#include <string.h>

#define PATH_CACHE_WAYS 4 // A set fills one line of the CPU's cache.
#define PATH_CACHE_SETS_MIN 64
#define PATH_CACHE_SETS_MAX (1u << 19)

struct zone_key {
	uint32_t track, parent, id;
};

struct path_entry {
	struct zone_key key;
	uint32_t node; // Plus 1; 0 if the entry is empty.
};

struct path_set {
	struct path_entry ways[PATH_CACHE_WAYS];
};

/** Starts zeroed. Call path_cache_fit() before use, and free `sets` after. */
struct path_cache {
	struct path_set *sets;
	size_t count;
};

static inline uint64_t path_hash(uint64_t caller, uint32_t site)
{
	uint64_t hash = (caller + site + 1) * 0x9e3779b97f4a7c15ull;
	return hash ^ hash >> 32;
}

/** Make room for so many paths. Growing forgets them all. */
static inline void path_cache_fit(struct path_cache *cache, size_t paths)
{
	size_t count = GREATER(cache->count, PATH_CACHE_SETS_MIN);
	while (count < paths && count < PATH_CACHE_SETS_MAX)
		count *= 2;
	if (count == cache->count)
		return;
	free(cache->sets);
	must((cache->sets = aligned_alloc(sizeof(*cache->sets), count * sizeof(*cache->sets))));
	prefer_huge_pages(cache->sets, count * sizeof(*cache->sets));
	memset(cache->sets, 0, count * sizeof(*cache->sets));
	cache->count = count;
}

static inline struct path_set *path_cache_set(const struct path_cache *cache, uint64_t hash)
{
	return &cache->sets[hash & (cache->count - 1)];
}

/** The entry with that key; or else an empty one for it. A full set gives up its last. */
static inline struct path_entry *path_set_find(struct path_set *set, struct zone_key key)
{
	struct path_entry *entry = set->ways;
	for (; entry->node; entry++) {
		if (entry->key.id == key.id && entry->key.parent == key.parent &&
		    entry->key.track == key.track)
			break;
		if (entry == &set->ways[PATH_CACHE_WAYS - 1]) {
			entry->node = 0;
			break;
		}
	}
	return entry;
}

#endif
