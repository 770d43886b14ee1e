/* Barriers, whether the program has them from a library or makes its own. */
#ifndef LEVER_CAUSAL_REPLAY_RULES_TEAMS_H
#define LEVER_CAUSAL_REPLAY_RULES_TEAMS_H

#include "causal/replay/plan.h"

struct arrival {
	struct moment comes, goes;
	const struct call *call; // In which it waited, if it did.
	size_t size; // Of the barrier, or 0 if that is unknown.
};

/** All the arrivals at one barrier, which it sorts. */
void plan_barrier(struct plan *plan, struct arrival *arrivals, size_t count);

#endif
