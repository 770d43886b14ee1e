/* Zone totals as a table. */
#ifndef LEVER_ZONES_ZONES_H
#define LEVER_ZONES_ZONES_H

#include "profile/analysis/totals.h"
#include "trace/table.h"
#include "util/pattern.h"
#include "zones/zone_totals.h"

enum zone_order { ORDER_SELF, ORDER_TOTAL, ORDER_COUNT, ORDER_MAX, ORDER_NAME };

struct zones_options {
	struct name_filter names;
	enum zone_order order;
	size_t top;
	enum stack_measure measure; // If the totals are `of_stacks`.
	bool of_stacks; // They are from stack_tree.h, and have no durations.
};

/**
 * Fill an empty table. Totals that are grouped by path come out as a tree, depth first: there a
 * name that is asked for brings its callers and callees, and one that is excluded takes its
 * callees. If they are not grouped, and in order of self time, the heaviest are findings.
 * Asynchronous spans are no thread's work, and have no share.
 */
void zones_tabulate(const struct zone_totals *totals, const struct zones_options *options,
		    struct table *table);

/**
 * Fill an empty table with the durations of the same zones, in at most 32 bins each, which grow
 * with the duration. Empty bins have no row. The totals are not grouped.
 */
void zones_tabulate_histograms(const struct zone_totals *totals,
			       const struct zones_options *options, struct table *table);

#endif
