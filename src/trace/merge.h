/* Several traces as one, fit to be written for a viewer. */
#ifndef LEVER_TRACE_MERGE_H
#define LEVER_TRACE_MERGE_H

#include "trace/activity/sources.h"
#include "trace/trace.h"

struct merge {
	struct source source;
	struct activity_mix activity;
	struct catalog *catalog;
	bool align; // Start each trace at 0, instead of trusting that they share a clock.
	bool has_events;
	VECTOR(struct merged) parts;
	const struct trace *failed; // The one whose replay failed.
};

struct merged {
	struct trace *trace;
	uint32_t end_process; // Its processes end here in the catalog.
};

void merge_init(struct merge *merge, struct catalog *catalog, bool align);
void merge_deinit(struct merge *merge);

/** Takes the trace, which must be the last one added to the catalog. */
void merge_add(struct merge *merge, struct trace *trace);

/**
 * Give new numbers to the pids and tids that viewers would take for others: strings, numbers
 * outside 31 bits, and a pid that an earlier trace has too. The old id then serves as a missing
 * name.
 */
void merge_renumber(struct merge *merge);

#endif
