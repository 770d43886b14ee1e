/* Objects by their Vulkan handle. Any thread may call these. */
#ifndef LEVER_GPU_AGENTS_VULKAN_MAP_H
#define LEVER_GPU_AGENTS_VULKAN_MAP_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define HANDLE(handle) ((uint64_t)(uintptr_t)(handle))

/** The first member of what a map holds. */
struct entry {
	struct entry *next;
	uint64_t key;
};

/** Starts zeroed. */
struct map {
	pthread_mutex_t lock;
	struct entry **buckets, *only; // The second is the one bucket until there are more.
	size_t count, size;
};

/** It cannot fail. A key may occur twice, as drivers may give two objects one handle. */
void map_add(struct map *map, struct entry *entry, uint64_t key);

/** These give the newest with the key, or NULL. */
void *map_find(struct map *map, uint64_t key);
void *map_take(struct map *map, uint64_t key);

/** Call `visit` on each. It must not use this map. */
void map_visit(struct map *map, void (*visit)(struct entry *entry, void *context), void *context);

/** Empty it, calling `destroy` on each. */
void map_deinit(struct map *map, void (*destroy)(struct entry *entry, void *context),
		void *context);

#endif
