/* What changed between a baseline's runs and the current ones? docs/comparing.md gives the method.
 */
#ifndef LEVER_ZONES_DIFF_DIFF_H
#define LEVER_ZONES_DIFF_DIFF_H

#include "profile/analysis/totals.h"
#include "trace/trace.h"
#include "trace/view.h"
#include "util/pattern.h"
#include "zones/diff/runs.h"
#include "zones/shares.h"

enum part_kind { PART_ZONE, PART_FUNCTION, PART_WAIT, PART_KINDS };

/** A wait for a process or a thread to end only repeats what that one did. */
static inline bool wait_is_compared(enum wait_kind kind)
{
	return kind != WAIT_CORE && kind != WAIT_CHILD && kind != WAIT_JOIN;
}

/** Parts of the program that are matched between runs, by name or by call path. */
struct parts {
	struct intern keys; // In the order of `list`.
	VECTOR(struct part) list;
};

/** Starts zeroed but for the first three. */
struct diff {
	const struct catalog *catalog;
	const struct view_options *view; // Which part of each trace diff_add_trace() takes.
	bool with_tree; // Compare call paths too.

	struct timings timings; // If `lever compare` made the sides; they then judge the program.
	struct runs runs;
	struct parts names, paths;
	struct shares shares; // Of the runs that have no times.
	bool doubtful; // Some run is empty or has lost events.

	// The run that is being added.
	enum side side;
	const char *side_path, *why_empty;
	char *run_path; // Of a trace, or a folder of them.
	struct run run;
	struct zone_totals *zones, *zone_tree;
	struct profile_totals profile;
};

struct diff_options {
	struct name_filter names;
	double threshold; // A fraction; a smaller change is noise. NaN for the default.
	double gate; // A fraction, or infinite.
	bool with_noise; // Rows for the parts that did not change.
	size_t top; // Rows of "changes", and of each kind in "change_tree".
};

void diff_deinit(struct diff *diff);

/** Before any side is added: take the timings, if `lever compare` left some with these paths. */
struct error *diff_find_timings(struct diff *diff, char *const paths[SIDES]);

/** Add the baseline's traces and then the current ones, each side between these two calls. */
void diff_begin_side(struct diff *diff, enum side side, const char *path);
void diff_end_side(struct diff *diff, struct result *result);

/** Its place within the side's `path` tells which run it is of. Its warnings go to `result`. */
struct error *diff_add_trace(struct diff *diff, struct trace *trace, struct result *result);

/** The threshold for a program that was timed in turn. */
double diff_timed_threshold(const struct diff_options *options);

/** Add the tables "program", "changes" and any "change_tree". The error is the gate's, if it fails.
 */
struct error *diff_tabulate(struct diff *diff, const struct diff_options *options,
			    struct result *result);

#endif
