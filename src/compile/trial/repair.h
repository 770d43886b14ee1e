/* Which include a file needs, once another has gone. */
#ifndef LEVER_COMPILE_TRIAL_REPAIR_H
#define LEVER_COMPILE_TRIAL_REPAIR_H

#include "compile/trial/task.h"

/**
 * For a task of a removal that failed: add an include to the edit. Returns the file that gets it,
 * or BUILD_NONE if none would help.
 */
uint32_t repair_removal(struct trial *trial, const struct task *task);

#endif
