/*
 * Allowing for collisions at locks that are taken very often. A real speedup brings the threads to
 * such a lock more often, so they collide more; pauses are far too coarse to do the same.
 */
#ifndef LEVER_CAUSAL_COLLISIONS_H
#define LEVER_CAUSAL_COLLISIONS_H

#include "causal/gain.h"

/** The share of all CPU time that went on collisions, in the runs that counted the target. */
double collisions_share(const struct causal_target *target);

/**
 * Lower a gain by what the extra collisions would cost, and widen its interval by as much, which
 * it returns. Requests may come no faster for being served sooner, so a latency's only widens.
 */
double collisions_correct(struct gain *gain, const struct causal_target *target, bool is_latency);

#endif
