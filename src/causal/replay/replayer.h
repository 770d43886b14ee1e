/* Runs a model's script with some of its targets shortened, on all cores. */
#ifndef LEVER_CAUSAL_REPLAY_REPLAYER_H
#define LEVER_CAUSAL_REPLAY_REPLAYER_H

#include "causal/replay/metrics.h"
#include "causal/replay/targets.h"

#define CHANGES_MAX 8

/** Which of the rules that the recording cannot settle a replay follows. */
enum reading { READING_LIKELY, READING_LOOSE, READING_TIGHT, READINGS };

struct outcome {
	bool is_known;
	bool was_ordered; // It deadlocked, and so was run again with locks in their recorded order.
	bool broke_locks; // It got out of a deadlock. The truth is between that and the recorded
			  // order.
	double ns; // NAN if that deadlocked too.
	double slowed_ns; // As a script_run's.
	double gains[METRICS_MAX], ordered_gains[METRICS_MAX];
};

/** Some changes that are made together. */
struct trial {
	struct change {
		const struct replay_target *target;
		double speedup;
	} changes[CHANGES_MAX];
	size_t count;
	bool keeps_lever; // The time in lever's wrappers stays, as in the recording.
	double cores; // Or 0, for as many as were recorded.
	struct outcome outcomes[READINGS];
};

struct replayer {
	const struct model *model;
	struct metrics metrics;
	double cores, wake_ns;
	double recorded_ns; // Of the replay of the run just as it was recorded.
	uint32_t rules[READINGS];
	struct trial unchanged;
	struct reference references[READINGS];
	VECTOR(struct job) jobs;
};

/** It takes the metrics, and replays the run as it was. */
void replayer_init(struct replayer *replayer, const struct model *model, struct metrics metrics);
void replayer_deinit(struct replayer *replayer);

/** Whether a reading needs replays of its own, or is the same as the likely one. */
static inline bool replayer_differs(const struct replayer *replayer, enum reading reading)
{
	return reading == READING_LIKELY ||
	       replayer->rules[reading] != replayer->rules[READING_LIKELY];
}

/** Have the next replayer_run() fill in an outcome, unless it is known. Returns how many it adds.
 */
size_t replayer_ask(struct replayer *replayer, struct trial *trial, enum reading reading);
size_t replayer_ask_all(struct replayer *replayer, struct trial *trial);
void replayer_run(struct replayer *replayer);

/** Run the likely reading on the calling thread, with its events. `ret` is initialised. */
void replayer_trace(const struct replayer *replayer, const struct trial *trial,
		    struct script_run *ret);

/** What is left of a context's time after the trial's changes. */
double trial_factor(const struct trial *trial, uint32_t context);

#endif
