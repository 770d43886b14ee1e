/* `lever whatif --check`: live experiments on the replay's leading and most doubtful targets. */
#ifndef LEVER_CAUSAL_COMMANDS_CHECK_H
#define LEVER_CAUSAL_COMMANDS_CHECK_H

#include "trace/table.h"
#include "util/error.h"

/**
 * Runs `command` under `lever causal run`, for targets from the result's table "targets". Adds the
 * table "check", and the experiments' rows to "curves".
 */
struct error *check_by_experiments(struct result *result, char *const *command);

#endif
