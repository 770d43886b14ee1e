/* The way of zone totals from one analysis rank to another. */
#ifndef LEVER_ZONES_PARTIAL_H
#define LEVER_ZONES_PARTIAL_H

#include "cluster/catalog.h"
#include "zones/zone_totals.h"

void zone_totals_pack(const struct zone_totals *totals, struct parcel *parcel);

/** The same as if the other's events had followed this one's. */
void zone_totals_merge(struct zone_totals *totals, const struct catalog_map *map,
		       struct parcel *parcel);

#endif
