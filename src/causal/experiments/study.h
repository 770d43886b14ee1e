/*
 * A series of experiments, whichever engine carries them out: what to try next, and what came of
 * it. Baselines and experiments alternate, so each experiment has a baseline on either side.
 */
#ifndef LEVER_CAUSAL_EXPERIMENTS_STUDY_H
#define LEVER_CAUSAL_EXPERIMENTS_STUDY_H

#include "causal/experiments/chooser.h"
#include "causal/experiments/sample_counts.h"
#include "profile/sampler.h"

#define END_TO_END "end-to-end"

/** The most that targets could gain at RANKING_SPEEDUP, where that is known beforehand. */
struct ceilings {
	struct intern names;
	VECTOR(double) gains;
};

struct study_options {
	struct ceilings ceilings;
	struct scope_options scope;
	const char *fixed_zone;
	const char *fixed_wait; // A name for the waits at the scope's fixed line or function.
	double fixed_speedup; // Negative to choose.
	int64_t length_ns; // Of an experiment; 0 to choose.
	const struct strings *progress_zones;
	bool end_to_end;
	uint64_t runs;
};

/** Told of each result as it comes, on the sampler's thread. */
struct study_listener {
	/** The profile's experiments from `first` on are new. */
	void (*experiments)(struct study_listener *listener, const struct causal_profile *profile,
			    size_t first);
	/** What to add to a target's totals. The whole profile's come first, as UINT32_MAX. */
	void (*totals)(struct study_listener *listener, const struct causal_profile *profile,
		       uint32_t target, struct causal_totals more, int64_t runtime_ns);
};

/** A sample in a target, during a trial. */
struct exposure {
	uint32_t target, weight_ns;
};

/** An experiment or a baseline. */
struct trial {
	uint32_t target; // For a baseline, that of the experiment after it; or 0.
	double speedup;
	size_t speedup_index;
	bool is_baseline;
	bool accounted; // As in struct experiment.
	uint64_t number;
	uint32_t first_stage;
	VECTOR(struct exposure) exposures;
	double all_cpu_ns;
	// Once it is over:
	double duration_ns, delay_ns, unseen_ns, displaced_ns, dropped_ns;
	VECTOR(struct causal_reading) readings;
};

struct study {
	struct sampler sampler;
	struct study_options options;
	struct study_listener *listener;
	struct sample_counts counts;
	struct causal_profile profile;
	VECTOR(struct contender) contenders; // As the profile numbers its targets.
	uint64_t run, trials;
	uint64_t finished; // Experiments, without baselines.
	uint32_t fixed; // Target, or 0.
	uint32_t lead_point; // In the profile: the one that experiments are chosen for.
	uint32_t last_target; // Of the experiment that ended last, if a baseline is due to follow.
	double probe_ns[POINTS_MAX]; // What a visit costs, at the points that are uprobes.
	int64_t began_at, written_at;
};

struct error *study_init(struct study *study, const struct study_options *options,
			 struct study_listener *listener, struct sampler_shm *shm);
void study_deinit(struct study *study);

/** Try only what the engine marks as TARGET_FIXED. */
void study_fix(struct study *study, enum target_kind kind, const char *name);

/** Fill in the next experiment's target and speedup. False if there is nothing to try yet. */
bool study_choose(struct study *study, bool only_running, struct trial *ret);

/** Count a sample, for `trial` too unless that is NULL. */
void study_sample(struct study *study, const struct shm_sample *sample, struct trial *trial);

/** Add a trial to the profile. A baseline stands for `cycle` times its own length of the run. */
void study_conclude(struct study *study, const struct trial *trial, double cycle);

/** Tell the listener of the samples since last time; unless `now`, only if it has been a while. */
void study_write_totals(struct study *study, bool now);

/** A target's number in the shared memory, from its number in the code index. */
uint32_t study_shm_target(struct study *study, uint32_t target);

void trial_deinit(struct trial *trial);

#endif
