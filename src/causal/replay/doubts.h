/* How far a replay's gain can be trusted: its interval, and why that is as wide as it is. */
#ifndef LEVER_CAUSAL_REPLAY_DOUBTS_H
#define LEVER_CAUSAL_REPLAY_DOUBTS_H

#include "causal/replay/path.h"

/** What is wrong with a recording as a whole. Each figure is a fraction of the run's time. */
struct doubts {
	const struct critical_path *path; // Of the unchanged run.
	double miss; // How much longer the replay of the run as it was is than the run.
	double crowded; // The part of a shortfall that is explained by waiting for a core.
	double by_others; // The part of that which lever's own threads cannot have caused.
	double stacked; // That threads may spend behind each other, while a core is free.
	double saturated; // With more threads ready to run than cores.
	double cpu_ns; // Of all threads. It is no fraction.
	double spinning; // On the thread that spun most.
	double blind; // On the critical path, in waits with no known waker.
	double summed; // Per thread, in waits for locks that were too busy to log.
	char *refusal; // Why no gain is given, or NULL.
};

void doubts_find(const struct replayer *replayer, const struct critical_path *path,
		 struct doubts *ret);
void doubts_deinit(struct doubts *doubts);

void doubts_warn(const struct replayer *replayer, const struct doubts *doubts,
		 struct result *result);

/** All NAN where no gain is given. */
struct estimate {
	double gain, low, high;
	const char *doubt; // What widens it most, if that is more than sampling; or NULL.
};

/** The trial's likely outcome is known. */
struct estimate estimate_of(const struct replayer *replayer, const struct doubts *doubts,
			    const struct trial *trial, size_t metric);

/** The most that the trial could gain: all the time that it takes out, on whichever thread. */
double trial_bound(const struct replayer *replayer, const struct trial *trial);

#endif
