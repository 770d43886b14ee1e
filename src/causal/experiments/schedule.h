/* Turns a study's trials into stages for the engine, and their snapshots into results. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_SCHEDULE_H
#define LEVER_CAUSAL_EXPERIMENTS_SCHEDULE_H

#include "causal/experiments/load_watch.h"
#include "causal/experiments/study.h"

#define TRIALS_AHEAD 8

struct schedule {
	struct study study;
	struct trial trials[TRIALS_AHEAD]; // A ring of those that are planned.
	uint64_t first, end; // Counts of trials: those concluded, and those planned.
	uint64_t baselines; // Of those before an experiment; every second one is accounted.
	uint32_t planned; // A count of stages.
	struct load_watch load;

	// With --end-to-end, where a run is a trial:
	struct snapshot run_start;
	struct trial next_run; // The experiment that follows this baseline.
	bool discards_run; // This run only warms the caches.
	int64_t target_found_at; // When a single run found its target.

	// How often each progress point is visited.
	struct pace {
		uint64_t visits;
		int64_t first_at, last_at; // When its count was first, and last, seen to change.
		uint64_t first_visits;
		double gap_ns; // The longest wait for a visit lately.
	} paces[POINTS_MAX];
	uint64_t cycle_visits; // At all points, when the last baseline ended.
	int64_t polled_at, reviewed_at;

	// An experiment's halves differ while a queue is still filling or draining.
	double drift_sum, drift_squares, drifts;
	double stretch; // How many times as long trials are made, for that reason.
	int64_t stuck_since; // When a thread was first seen in the middle of ending this stage.
};

struct error *schedule_init(struct schedule *schedule, const struct study_options *options,
			    struct study_listener *listener, struct sampler_shm *shm);
void schedule_deinit(struct schedule *schedule);

/** Around each run of the command, counted from 0. The sampler's thread runs in between. */
struct error *schedule_begin_run(struct schedule *schedule, uint64_t run);
void schedule_end_run(struct schedule *schedule, bool succeeded);

/** All visits to all progress points. */
uint64_t schedule_visits(const struct schedule *schedule);

#endif
