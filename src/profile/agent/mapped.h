/* From an address in this process to the tool's tables for it. Safe in signal handlers. */
#ifndef LEVER_PROFILE_AGENT_MAPPED_H
#define LEVER_PROFILE_AGENT_MAPPED_H

#include "runtime/shm/sampler_shm.h"

struct location {
	uint32_t module;
	uint64_t address; // As linked.
	const struct chunk *chunk; // An empty one if nothing can be known.
	uint32_t stray; // Its place, if it is in no file; else 0.
};

/** False if the answer is not ready. */
bool lvr_locate(uintptr_t address, struct location *ret);

/** Where a file is loaded. */
struct module_range {
	uintptr_t start, size, bias;
	uint32_t module;
};

/** Learn which file an address is in, if any. It waits a little for a thread that does the like. */
void lvr_range_discover(uintptr_t address);

/** The files that are known so far, by number; an unloaded one has no size. False past the last. */
bool lvr_range_at(uint32_t number, struct module_range *ret);
/** It changes when one is added. */
uint32_t lvr_ranges_version(void);

/** How often the program has called dlclose(). */
uint32_t lvr_unloads(void);

/** dlclose() for a handle of our own, which unloads nothing. */
void lvr_close_quietly(void *handle);

#endif
