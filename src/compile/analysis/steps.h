/* How well did the last build use its jobs, and what held it up? */
#ifndef LEVER_COMPILE_ANALYSIS_STEPS_H
#define LEVER_COMPILE_ANALYSIS_STEPS_H

#include "compile/plan.h"
#include "trace/table.h"

/** Add "build", "links" and "critical_path". Returns a line for the headline, or NULL; free it. */
char *build_steps_tabulate(const struct build_plan *plan, size_t top, struct result *result);

/** For each step, whether it is on the last build's critical path. To be freed. */
bool *build_steps_critical(const struct build_plan *plan);

#endif
