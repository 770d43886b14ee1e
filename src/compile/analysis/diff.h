/* What changed between two builds, and what is only noise? docs/builds.md gives the method. */
#ifndef LEVER_COMPILE_ANALYSIS_DIFF_H
#define LEVER_COMPILE_ANALYSIS_DIFF_H

#include "compile/analysis/evidence.h"
#include "trace/table.h"
#include "util/pattern.h"

#include <pthread.h>

/**
 * One unit, header, template, function or phase. Each pair is the baseline's, then the current
 * one's. The fields from `excess` to `support` sum those of struct build_excess over all units.
 */
struct build_diff_row {
	struct totals_head head;
	uint32_t kind;
	uint32_t label; // Of a unit.
	int64_t excess[2], basis; // From the first run of each side, as are the next four.
	int64_t movable_time[2];
	uint32_t movable[2], excess_events[2], support[2];
	uint32_t cutoff;
	uint32_t
		header; // Of a unit: the row of the header that most of its new work is in, plus 1.
	uint64_t counts[2]; // Over all runs.
	int64_t self_change; // Between the first runs.
	int64_t totals[]; // Microseconds plus 1 for each run, the baseline's first; 0 if absent.
};

struct build_diff {
	size_t runs[2];
	pthread_mutex_t lock;
	struct spill spill;
	struct totals totals;
	VECTOR(struct build_label) labels;
};

void build_diff_init(struct build_diff *diff, size_t baseline_runs, size_t current_runs);
void build_diff_deinit(struct build_diff *diff);

/**
 * Add one unit's traces from run number `run` of each side; either may be NULL. From any thread,
 * each with a `*state` of its own that starts as NULL.
 */
void build_diff_add(struct build_diff *diff, void **state, size_t run,
		    struct build_trace *traces[2], const struct build_place places[2]);
void build_diff_free_state(void *state);

struct build_diff_options {
	struct name_filter names;
	double threshold, gate; // Fractions; the gate may be infinite.
	bool with_noise;
	size_t top;
	bool top_of_each_kind;
	bool for_people; // Fill in the column of shortened names too.
};

/**
 * Add the table "changes". Returns what is worse by more than the gate, or NULL; free it.
 * `*ret_gated` is how many rows the gate looked at.
 */
char *build_diff_tabulate(struct build_diff *diff, const struct build_diff_options *options,
			  struct result *result, size_t *ret_gated);

#endif
