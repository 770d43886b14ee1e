/* Keeps track of which build of the program is running, as its files turn up. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BUILD_WATCH_H
#define LEVER_CAUSAL_EXPERIMENTS_BUILD_WATCH_H

#include "causal/experiments/sample_counts.h"

/** Starts zeroed. */
struct build_watch {
	struct program_build build;
	bool seen[MODULES_MAX];
	struct intern paths;
	VECTOR(struct program_file) files; // The latest at each path.
};

void build_watch_deinit(struct build_watch *watch);

/** Bring `build` up to date with the files in scope that have had samples. True if it changed. */
bool build_watch_update(struct build_watch *watch, const struct sample_counts *counts);

#endif
