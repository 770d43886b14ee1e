/* Lays a source's events out as a timeline. */
#ifndef LEVER_REPORT_GATHER_H
#define LEVER_REPORT_GATHER_H

#include "report/timeline.h"
#include "trace/nomalloc/event.h"
#include "trace/nomalloc/loss.h"

/**
 * Fill an empty timeline with at most `budget` slices. Memory follows that, not the source's
 * length. `also`, if it is not NULL, gets the events too. Returns 0 or an errno value.
 */
int timeline_gather(struct timeline *timeline, struct source *source, size_t budget,
		    struct sink *also, struct losses *losses);

#endif
