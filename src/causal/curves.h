/* A causal profile's answers: each target's curve, its shape, and their ranking. */
#ifndef LEVER_CAUSAL_CURVES_H
#define LEVER_CAUSAL_CURVES_H

#include "causal/profile.h"

/** Adds the tables "curves" and "targets". `progress` names the only point wanted, or is NULL. */
void curves_tabulate(const struct causal_profile *profile, const char *progress, size_t top,
		     struct result *result);

#endif
