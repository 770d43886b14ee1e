/*
 * Compares profiles that have no CPU times: folded stacks, perf's cycles, heap profiles. Nothing
 * says that two such files cover as much work, so it gives amounts and shares, and no verdict.
 */
#ifndef LEVER_ZONES_SHARES_H
#define LEVER_ZONES_SHARES_H

#include "profile/analysis/totals.h"
#include "trace/table.h"
#include "util/error.h"
#include "util/pattern.h"

/** Starts zeroed. Side 0 is the baseline. */
struct shares {
	struct map functions; // By their names.
	double totals[2];
	size_t runs[2];
	enum { SHARES_OF_SAMPLES, SHARES_OF_IN_USE, SHARES_OF_ALLOCATED } measure;
	bool is_mixed; // The runs differ in that, or some have times.
};

void shares_deinit(struct shares *shares);

/** Take one run. False if it is not such a profile. */
bool shares_add(struct shares *shares, int side, const struct profile_totals *run);

static inline bool shares_apply(const struct shares *shares)
{
	return shares->runs[0] || shares->runs[1];
}

/** Add the table "shares", and the headline. It fails if there `is_gate`, or nothing to compare. */
struct error *shares_tabulate(struct shares *shares, const struct catalog *catalog,
			      const struct name_filter *names, size_t top, bool is_gate,
			      struct result *result);

#endif
