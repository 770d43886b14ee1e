/* Objects by their Vulkan handle. Any thread may call these. */
#ifndef LEVER_GPU_AGENTS_VULKAN_HANDLES_H
#define LEVER_GPU_AGENTS_VULKAN_HANDLES_H

#include "util/nomalloc/map.h"

#include <pthread.h>

#define HANDLE(handle) ((uint64_t)(uintptr_t)(handle))

/** The first member of each object. */
struct entry {
	struct entry *next;
	uint64_t key;
};

/** Starts zeroed. */
struct handles {
	pthread_mutex_t lock;
	struct map map; // For each key, a list of its entries.
	struct entry *unmapped; // A list of those that the map had no memory for.
};

/** It cannot fail. A key may occur twice, as drivers may give two objects one handle. */
void handles_add(struct handles *handles, struct entry *entry, uint64_t key);

/** These give the newest with the key, or NULL. */
void *handles_find(struct handles *handles, uint64_t key);
void *handles_take(struct handles *handles, uint64_t key);

/** Call `visit` on each. It must not use these handles. */
void handles_visit(struct handles *handles, void (*visit)(struct entry *entry, void *context),
		   void *context);

/** Empty it, calling `destroy` on each. */
void handles_deinit(struct handles *handles, void (*destroy)(struct entry *entry, void *context),
		    void *context);

#endif
