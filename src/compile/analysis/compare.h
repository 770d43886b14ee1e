/* Compares two builds: pairs their traces up, reads them, and gives the table "changes". */
#ifndef LEVER_COMPILE_ANALYSIS_COMPARE_H
#define LEVER_COMPILE_ANALYSIS_COMPARE_H

#include "compile/analysis/diff.h"
#include "util/error.h"

#define BUILD_DIFF_THRESHOLD 0.05 // Unless the user gives another.

struct build_compared {
	const char *path;
	// Its checkout; NULL to go by what the build noted, or by its sources' paths.
	const char *root;
};

/**
 * `sides` are the baseline and then the current build. If the builds do not pass `options->gate`,
 * `*ret_gate` is an error that says why, for after the table has been shown; otherwise it is NULL.
 */
struct error *build_compare(const struct build_compared sides[2],
			    const struct build_diff_options *options, struct result *result,
			    struct error **ret_gate);

#endif
