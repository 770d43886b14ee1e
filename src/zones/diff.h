/* What changed between a baseline's runs and the current ones? */
#ifndef LEVER_ZONES_DIFF_H
#define LEVER_ZONES_DIFF_H

#include "profile/analysis/totals.h"
#include "trace/trace.h"
#include "trace/view.h"
#include "util/pattern.h"
#include "zones/shares.h"

enum side { SIDE_BASELINE, SIDE_CURRENT };

/** Starts zeroed but for the first two. */
struct diff {
	const struct catalog *catalog;
	const struct view_options *view; // Which part of each trace diff_add_trace() takes.
	size_t runs[2];
	bool doubtful; // Some run is empty or has lost events.
	size_t compared; // How many names diff_tabulate() compared.
	struct intern
		names; // Their kinds and their numbers in the catalog, in the order of `zones`.
	VECTOR(struct compared) zones;
	struct shares shares; // Of the runs that have no times.

	// The run that is being added.
	enum side side;
	const char *side_path, *why_empty;
	char *run_path; // Of a trace, or a folder of them.
	struct zone_totals *run;
	struct profile_totals profile;
};

struct diff_options {
	struct name_filter names;
	double threshold; // A fraction; a smaller change is noise. NaN for the default.
	double gate; // A fraction, or infinite.
	bool with_noise; // Rows for the zones that did not change.
	size_t top;
};

void diff_deinit(struct diff *diff);

/** Add the baseline's traces and then the current ones, each side between these two calls. */
void diff_begin_side(struct diff *diff, enum side side, const char *path);
void diff_end_side(struct diff *diff, struct result *result);

/** Its place within the side's `path` tells which run it is of. Its warnings go to `result`. */
struct error *diff_add_trace(struct diff *diff, struct trace *trace, struct result *result);

/** Add the table "changes". Returns which zones are worse by more than the gate, or NULL; free it.
 */
char *diff_tabulate(struct diff *diff, const struct diff_options *options, struct result *result);

#endif
