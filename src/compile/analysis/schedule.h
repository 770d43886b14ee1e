/* How long would a build take, with so many jobs and steps of these lengths? */
#ifndef LEVER_COMPILE_ANALYSIS_SCHEDULE_H
#define LEVER_COMPILE_ANALYSIS_SCHEDULE_H

#include "compile/plan.h"

struct build_schedule {
	const struct build_plan *plan;
	int64_t *durations; // By step: as logged at first, and the caller's to change.
	uint32_t halved; // A step that runs as two at once, each of its duration; or BUILD_NONE.

	// After a run: the step that ended last, and for each the one that it last waited for.
	uint32_t last, *held_by;

	uint32_t *first_waiter, *waiters;
};

/** With `last_build_only`, the steps of earlier builds take no time. */
void build_schedule_init(struct build_schedule *schedule, const struct build_plan *plan,
			 bool last_build_only);
void build_schedule_deinit(struct build_schedule *schedule);

/** Of the steps that are ready, the one that really started first goes first. Returns nanoseconds.
 */
int64_t build_schedule_run(struct build_schedule *schedule, size_t jobs);

/** The most steps of the last build that ran at once. */
size_t build_plan_peak(const struct build_plan *plan);

#endif
