/* What did the slowest 1% of a zone's calls do that the typical ones did not? */
#ifndef LEVER_ZONES_SLOWEST_H
#define LEVER_ZONES_SLOWEST_H

#include "trace/trace.h"

enum call_group { CALLS_SLOW, CALLS_TYPICAL, CALL_GROUPS };

/** Starts zeroed but for the first two. */
struct slowest {
	const struct catalog *catalog;
	const char *zone;

	int64_t all_calls;
	int64_t calls[CALL_GROUPS], ns[CALL_GROUPS];
	struct intern keys;
	VECTOR(struct slowest_row) rows;
};

void slowest_deinit(struct slowest *slowest);

/** Each run is ranked by itself. `activity` may be NULL. Returns 0 or an errno value. */
int slowest_add(struct slowest *slowest, struct source *zones, struct activity_source *activity);

/** Add the table "slowest", and the headline. */
void slowest_tabulate(struct slowest *slowest, size_t top, struct result *result);

#endif
