/* Where did the time go? */
#ifndef LEVER_ANALYZE_SUMMARY_H
#define LEVER_ANALYZE_SUMMARY_H

#include "analyze/points.h"
#include "analyze/zones.h"

struct summary {
	struct sink sink;
	const struct catalog *catalog;
	struct profile *flat;
	struct profile *grouped; // NULL unless asked for.
	struct points points;
	uint32_t track, tracks;
	int64_t first, last; // Of the current source's events.
	int64_t span_ns; // The longest of any source.
};

/** `grouping` is a set of enum profile_grouping. */
void summary_init(struct summary *summary, const struct catalog *catalog, unsigned grouping);
void summary_deinit(struct summary *summary);

/** Returns 0 or an errno value. */
int summary_add(struct summary *summary, struct source *source);

void summary_tabulate(struct summary *summary, const struct zones_options *options,
		      struct result *result);

#endif
