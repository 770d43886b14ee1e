/*
 * The names that a JIT compiler gives its code, in /tmp/perf-PID.map. Each line of that has an
 * address and a size in hex, and a name. A later line overrides an earlier one.
 */
#ifndef LEVER_SYMBOLS_PERF_MAP_H
#define LEVER_SYMBOLS_PERF_MAP_H

#include "util/nomalloc/map.h"

/** Starts zeroed. */
struct perf_maps {
	struct map processes;
	bool is_past; // The processes are those of an earlier recording, and their pids may be
		      // others' now.
};

void perf_maps_deinit(struct perf_maps *maps);

/** The name of the code at `address`, until the next call; or NULL. It reads what has been added.
 */
const char *perf_maps_find(struct perf_maps *maps, uint32_t pid, uint64_t address);

#endif
