/* Adds up counters and marks by name. */
#ifndef LEVER_ZONES_POINTS_H
#define LEVER_ZONES_POINTS_H

#include "cluster/catalog.h"
#include "trace/nomalloc/catalog.h"
#include "trace/nomalloc/event.h"
#include "trace/table.h"
#include "util/pattern.h"

/** Starts zeroed. */
struct points {
	struct intern keys; // Kind and name, in the order of `series`.
	VECTOR(struct series) series;
};

void points_deinit(struct points *points);

/** Take in an EVENT_COUNTER or an EVENT_MARK. */
void points_add(struct points *points, const struct catalog *catalog, const struct event *event);

/** From one analysis rank to another: as if the other's events had followed. */
void points_pack(const struct points *points, struct parcel *parcel);
void points_merge(struct points *points, const struct catalog_map *map, struct parcel *parcel);

/** Add the tables "counters" and "marks". */
void points_tabulate(struct points *points, const struct catalog *catalog,
		     const struct name_filter *names, size_t top, struct result *result);

#endif
