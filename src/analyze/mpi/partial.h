/* A profile's way from one analysis rank to another. */
#ifndef LEVER_ANALYZE_MPI_PARTIAL_H
#define LEVER_ANALYZE_MPI_PARTIAL_H

#include "analyze/profile.h"
#include "model/mpi/catalog.h"

void profile_pack(const struct profile *profile, struct parcel *parcel);

/** The same as if the other's events had followed this one's. */
void profile_merge(struct profile *profile, const struct catalog_map *map, struct parcel *parcel);

#endif
