/* What the names of libraries, and of their functions, say that a thread was doing. */
#ifndef LEVER_CAUSAL_REPLAY_LIBRARIES_H
#define LEVER_CAUSAL_REPLAY_LIBRARIES_H

#include "causal/replay/model.h"

/** Whether it is taking a lock, or letting one go. */
bool stack_is_locking(const struct catalog *catalog, uint32_t stack);

/** The CPU time of the thread that spent the most on waiting for others by spinning. */
double model_spinning_ns(const struct model *model);

#endif
