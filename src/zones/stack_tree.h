/* A profile's stacks as a tree of calls, which is tabulated as a tree of zones is. */
#ifndef LEVER_ZONES_STACK_TREE_H
#define LEVER_ZONES_STACK_TREE_H

#include "profile/analysis/totals.h"
#include "zones/zone_totals.h"

/** From the outermost frames down. `grouping` is a set of enum zone_grouping. */
struct zone_totals *stack_tree_create(const struct profile_totals *profile,
				      enum stack_measure measure, unsigned grouping);

/**
 * From `function` up through its callers, each at the line of its call; with NULL, from every
 * innermost frame. A branch with less than the fraction `least` of the whole is not followed.
 */
struct zone_totals *stack_tree_create_inverted(const struct profile_totals *profile,
					       struct catalog *catalog, enum stack_measure measure,
					       const char *function, double least);

#endif
