/* Temporary folders that do not outlast lever for long, even if it is killed. */
#ifndef LEVER_COMPILE_RUN_SCRATCH_H
#define LEVER_COMPILE_RUN_SCRATCH_H

#include "util/error.h"

/**
 * Make a private folder in TMPDIR whose name starts with `prefix`, and remove any such that this
 * user's killed levers left. `*ret` is resolved, and is to be freed.
 */
struct error *build_scratch_create(const char *prefix, char **ret);

#endif
