/* Where a thread that woke another would have waited for it, had it come first. */
#ifndef LEVER_CAUSAL_REPLAY_RULES_RENDEZVOUS_H
#define LEVER_CAUSAL_REPLAY_RULES_RENDEZVOUS_H

#include "causal/replay/plan.h"

/** A wait at an object whose meetings are only seen when they block. */
struct rendezvous {
	struct moment arrival, wake;
	uint32_t stack; // Of the wait.
	enum rule rule;
};

/** It sorts them. The pauses that they are of have their wakers. */
void plan_rendezvous(struct plan *plan, struct rendezvous *all, size_t count);

#endif
