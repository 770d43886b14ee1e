/* A profile's way from one analysis rank to another. */
#ifndef LEVER_ZONES_PARTIAL_H
#define LEVER_ZONES_PARTIAL_H

#include "cluster/catalog.h"
#include "zones/zone_totals.h"

void profile_pack(const struct profile *profile, struct parcel *parcel);

/** The same as if the other's events had followed this one's. */
void profile_merge(struct profile *profile, const struct catalog_map *map, struct parcel *parcel);

#endif
