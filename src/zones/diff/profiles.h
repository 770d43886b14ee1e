/* The profiled runs with which `lever compare` explains what its timings show. */
#ifndef LEVER_ZONES_DIFF_PROFILES_H
#define LEVER_ZONES_DIFF_PROFILES_H

#include "zones/diff/runner.h"

struct profiles_plan {
	const char *folder; // Of the comparison.
	size_t rounds;
	int64_t due; // No round but the first starts after this time.
	double cpu_ns; // Of the longer side's run.
};

/** Record the sides in turn. `*ret_rounds` is how many traces each has, also after an error. */
struct error *profiles_record(struct runner *runner, const struct profiles_plan *plan,
			      size_t *ret_rounds);

#endif
