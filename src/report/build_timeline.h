/* A build's steps as a timeline, with a track for each job that ran at once. */
#ifndef LEVER_REPORT_BUILD_TIMELINE_H
#define LEVER_REPORT_BUILD_TIMELINE_H

#include "compile/plan.h"
#include "report/timeline.h"

/**
 * Fill an empty timeline, and its `catalog`, from the last build. A site's category is its kind of
 * step. The steps that are marked in `critical`, which may be NULL, are of the category "critical
 * path", have a track of their own too, and are joined by flows.
 */
void timeline_gather_jobs(struct timeline *timeline, struct catalog *catalog,
			  const struct build_plan *plan, const bool *critical);

#endif
