/* Trying a build's edits on copies. This runs the build's compilers, and writes no user's file. */
#ifndef LEVER_COMPILE_TRIAL_TRIAL_H
#define LEVER_COMPILE_TRIAL_TRIAL_H

#include "compile/advice/edits.h"

/**
 * Check the leading edits that lever suggests, in about `budget_ns` of CPU time, and keep what was
 * learnt in the build's folder of traces.
 */
struct error *trial_check_leading(struct build_whatif *whatif, const char *folder, size_t jobs,
				  int64_t budget_ns);

/** Starts zeroed. Both are to be freed, and NULL if no file would change. */
struct trial_patch {
	char *text;
	char *rows; // The edits that it makes, as "1, 3".
};

/**
 * Make and measure the first `count` edits that compile, and give each its patch. `ret` is the
 * patch for as many of them as go together.
 */
struct error *trial_measure_first(struct build_whatif *whatif, whatif_edit_list *edits,
				  size_t count, size_t jobs, struct trial_patch *ret);

#endif
