/* Adds up zones by name, and optionally by thread and by call path, as their events stream past. */
#ifndef LEVER_ZONES_ZONE_TOTALS_H
#define LEVER_ZONES_ZONE_TOTALS_H

#include "cluster/catalog.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "util/histogram.h"
#include "util/memory.h"
#include "zones/path_cache.h"

#define PROFILE_NONE UINT32_MAX
#define PROFILE_CACHE 1024

enum zone_grouping { ZONES_BY_THREAD = 1, ZONES_BY_PATH = 2 };

/** The zones that share a name and whatever else they are grouped by. */
struct zone_node {
	// What every zone adds to comes first, to share the lines of the CPU's cache.
	uint64_t count;
	int64_t total_ns; // Counts a zone within one of the same node once.
	int64_t self_ns;
	struct histogram durations;
	uint32_t active;

	uint32_t name;
	uint32_t parent; // Comes earlier in `nodes`. PROFILE_NONE unless grouped by path.
	uint32_t track; // PROFILE_NONE unless grouped by thread.
	uint32_t depth;
	uint32_t site; // The first of its source lines, by file and line.
	uint32_t sources; // How many it has.
	uint64_t unfinished, async; // Of `count`.
	// Of `self_ns`: what is no thread's, and of the rest, what is in zones that never ended.
	int64_t async_self_ns, unfinished_self_ns;
	int64_t longest_partial_ns; // Of the unfinished and clipped, which `durations` leaves out.
	int64_t shortest_partial_ns;
};

struct zone_totals {
	struct sink sink;
	const struct catalog *catalog;
	unsigned grouping;
	VECTOR(struct zone_node) nodes;
	int64_t self_ns; // Of all nodes, without their `async_self_ns`.
	bool has_async;

	struct intern by_name; // Keys with a name, in the order of `nodes`.
	struct intern by_site; // Keys with a site, in the order of `site_nodes`.
	VECTOR(uint32_t) site_nodes;
	struct {
		struct zone_key key;
		uint32_t node;
	} cache[PROFILE_CACHE]; // The latest answers of `by_site`, to spare a zone the hashing.
	struct path_cache paths; // The same, if they are grouped by path.
	VECTOR(struct zone_frame) stack;
	VECTOR(struct zone_path) path; // The open zones, for the passes that go ahead of `stack`.
};

struct zone_totals *zone_totals_create(const struct catalog *catalog, unsigned grouping);
void zone_totals_destroy(struct zone_totals *totals);

/** The node for a key with a site; a new one is empty. */
uint32_t zone_totals_find_node(struct zone_totals *totals, struct zone_key key);

/** For CLEANUP(). */
static inline void zone_totals_cleanup(struct zone_totals **totals)
{
	zone_totals_destroy(*totals);
}

// These two are in partial.c. They take totals from one analysis rank to another.
void zone_totals_pack(const struct zone_totals *totals, struct parcel *parcel);

/** The same as if the other's events had followed this one's. */
void zone_totals_merge(struct zone_totals *totals, const struct catalog_map *map,
		       struct parcel *parcel);

#endif
