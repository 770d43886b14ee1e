/* Trying one edit: making it work, and timing it. */
#ifndef LEVER_COMPILE_TRIAL_CHECK_H
#define LEVER_COMPILE_TRIAL_CHECK_H

#include "compile/trial/workshop.h"

/** An edit that saves less of the build's CPU time is not worth trying, or mending. */
#define TRIAL_LEAST_SHARE 0.002

/**
 * Compile all that the edit touches, and set its `outcome` and `problem`. Where it fails, it is
 * mended if it can be: includes are added, or sources are left out. About `timing_ns` more CPU time
 * goes on timing some of its units, which corrects its estimate.
 */
void check_edit(struct workshop *workshop, struct whatif_edit *edit, double timing_ns);

/** The same with no mending and no timing. */
void check_edit_as_it_is(struct workshop *workshop, struct whatif_edit *edit);

/** Set `measured` of an edit that compiles, from rounds over all its units; or else its `problem`.
 */
void check_measure(struct workshop *workshop, struct whatif_edit *edit);

/** In headers.c: fill in the build's `timings`, in about this much CPU time. */
void check_time_headers(struct workshop *workshop, struct build_whatif *whatif, double budget_ns);

#endif
