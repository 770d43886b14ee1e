/* Why a run finished no experiment, where its figures tell: how long it lasted, and what it did. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_REFUSAL_H
#define LEVER_CAUSAL_EXPERIMENTS_REFUSAL_H

#include "util/error.h"

#include <stdbool.h>
#include <stdint.h>

/** With fewer samples, that none was in some target says nothing. */
#define TELLING_SAMPLES 20

enum run_ending { ENDED_ITSELF, ENDED_BY_FAILURE, ENDED_BY_DURATION, ENDED_BY_USER };

/** How the command went, as seen from outside. */
struct run_outcome {
	const char *command; // NULL if lever started none.
	enum run_ending ending; // Of the last run.
	int status;
	uint64_t runs; // That were started.
	int64_t longest_ns;
	int64_t cpu_ns; // Of the command's processes that have ended.
	uint64_t dropped_samples;
};

/** All that is known of a run. */
struct run_facts {
	struct run_outcome outcome;
	bool end_to_end, in_kernel;
	int64_t experiment_ns; // As the user set it, or 0.
	uint64_t samples;
	int64_t sampled_ns;
	uint64_t visits;
	int64_t visited_ns; // From the first visit to the last, at the point where that is longest.
	bool has_target;
};

/** Whether lever or the user ended it before an experiment could have been made. */
bool refusal_is_cut_short(const struct run_outcome *outcome);

/** For causes that would also explain a lack of progress or of targets. NULL if there is none. */
struct error *refusal_of_sampling(const struct run_facts *facts);

/** For all others. */
struct error *refusal_of_run(const struct run_facts *facts);

#endif
