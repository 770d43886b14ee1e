/* The curves of a recording's targets: which replays to run, and what they come to. */
#ifndef LEVER_CAUSAL_REPLAY_STUDY_H
#define LEVER_CAUSAL_REPLAY_STUDY_H

#include "causal/replay/doubts.h"
#include "causal/replay/whatif.h"

#define SPEEDUPS 4
#define GAIN_OF_NOTE 0.01

struct replay_curve {
	const struct replay_target
		*target; // NULL for changes that are made together, or for cores.
	char *name;
	struct trial trials[SPEEDUPS];
	size_t count, ranked; // Of the trials; and the one that it is ranked by.
	const struct replay_curve
		*twin; // Has the same contexts, and is replayed in its stead; or NULL.
};

/** A curve's standing in one metric. */
struct standing {
	const struct replay_curve *curve;
	struct estimate estimate; // At the speedup that it is ranked by.
	bool is_distinct;
	const struct replay_curve *fix; // The distinct one that it shares most time with, or NULL.
};

struct replay_study {
	const struct whatif_options *options;
	struct model model;
	struct replayer replayer;
	struct replay_targets targets;
	VECTOR(struct replay_curve) curves;
	struct critical_path path;
	struct doubts doubts;
};

/** Always call replay_study_deinit(). */
struct error *replay_study_run(struct replay_study *study, const struct trace *trace,
			       struct catalog *catalog, const struct whatif_options *options);
void replay_study_deinit(struct replay_study *study);

struct estimate curve_estimate(const struct replay_study *study, const struct replay_curve *curve,
			       size_t trial, size_t metric);

/** One for each curve: the distinct fixes first, the best of them first. To be freed. */
struct standing *replay_study_rank(const struct replay_study *study, size_t metric);

void replay_study_tabulate(struct replay_study *study, struct result *result);

/** The table "fixes", with a finding for each of its rows. */
void replay_study_add_fixes(const struct replay_study *study, size_t top, struct result *result);

#endif
