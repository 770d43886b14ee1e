/* `lever causal run --replay`: what a replay says that each candidate could gain at most. */
#ifndef LEVER_CAUSAL_COMMANDS_CEILINGS_H
#define LEVER_CAUSAL_COMMANDS_CEILINGS_H

#include "causal/experiments/study.h"

/** `ret` starts zeroed. */
struct error *ceilings_read(const char *path, struct ceilings *ret);
void ceilings_deinit(struct ceilings *ceilings);

#endif
