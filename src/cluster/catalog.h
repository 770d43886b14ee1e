/* A catalog's way from one analysis rank to another. */
#ifndef LEVER_CLUSTER_CATALOG_H
#define LEVER_CLUSTER_CATALOG_H

#include "cluster/cluster.h"
#include "trace/nomalloc/catalog.h"

/** What the other's numbers are here. */
struct catalog_map {
	uint32_t *strings, *sites, *stacks;
	uint32_t first_track;
};

void catalog_map_deinit(struct catalog_map *map);
void catalog_pack(const struct catalog *catalog, struct parcel *parcel);

/** Its processes and tracks come after those that are there. */
struct catalog_map catalog_merge(struct catalog *catalog, struct parcel *parcel);

#endif
