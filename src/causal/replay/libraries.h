/* What the names of libraries, and of their functions, say that a thread was doing. */
#ifndef LEVER_CAUSAL_REPLAY_LIBRARIES_H
#define LEVER_CAUSAL_REPLAY_LIBRARIES_H

#include "causal/replay/plan.h"

/** Whether it is taking a lock, or letting one go. */
bool stack_is_locking(const struct catalog *catalog, uint32_t stack);

/** Whether it is within the library of a GPU's driver. */
bool stack_is_in_driver(const struct catalog *catalog, uint32_t stack);

/** An enum spin for each stack. To be freed. */
uint8_t *stacks_find_spins(const struct catalog *catalog);

#endif
