/* From one 64-bit number, never 0, to another. */
#ifndef LEVER_MPI_AGENT_CALLS_MAP_H
#define LEVER_MPI_AGENT_CALLS_MAP_H

#include "util/nomalloc/sys.h"

/** Starts zeroed. */
struct map {
	struct map_entry *entries;
	size_t size, count;
};

void map_deinit(struct map *map);

/** NULL if it is not there. Valid until the map changes. */
uint64_t *map_find(const struct map *map, uint64_t key);

/** A new value is 0. NULL when out of memory. */
uint64_t *map_add(struct map *map, uint64_t key);

void map_remove(struct map *map, uint64_t key);

#endif
