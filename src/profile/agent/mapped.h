/* From an address in this process to the tool's tables for it. Safe in signal handlers. */
#ifndef LEVER_PROFILE_AGENT_MAPPED_H
#define LEVER_PROFILE_AGENT_MAPPED_H

#include "runtime/shm/sampler_shm.h"

struct location {
	uint32_t module;
	uint64_t address; // As linked.
	const struct chunk *chunk; // An empty one if nothing can be known.
};

/** False if the answer is not ready. */
bool lvr_locate(uintptr_t address, struct location *ret);

/** How often the program has called dlclose(). */
uint32_t lvr_unloads(void);

/** dlclose() for a handle of our own, which unloads nothing. */
void lvr_close_quietly(void *handle);

#endif
