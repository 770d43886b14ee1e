/* A causal profile's answers: each target's curve, its shape, and their ranking. */
#ifndef LEVER_CAUSAL_CURVES_H
#define LEVER_CAUSAL_CURVES_H

#include "causal/profile.h"
#include "util/error.h"

/**
 * Adds the tables "curves" and "targets". `progress` names the only point wanted, or is NULL.
 * False if there is no curve.
 */
bool curves_tabulate(const struct causal_profile *profile, const char *progress, size_t top,
		     struct result *result);

/** Why there was no curve, as an error. `name` is what the user calls the profile. */
struct error *curves_explain_empty(const struct causal_profile *profile, const char *name,
				   const char *progress);

#endif
