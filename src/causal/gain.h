/* What the experiments say that one speedup would gain. docs/causal-method.md gives the method. */
#ifndef LEVER_CAUSAL_GAIN_H
#define LEVER_CAUSAL_GAIN_H

#include "causal/profile.h"

/** Targets are ranked by their gain at this speedup. */
#define RANKING_SPEEDUP 0.5

struct gain {
	double speedup;
	double value; // The fraction of time, or of latency, that is saved. NAN with no data.
	double noise; // Its standard error from chance alone. NAN from a single experiment.
	double margin; // Half of its 95% interval, which allows for the method's own error.
	double unseen; // How much of the baseline's time is delay that was placed by guess.
	double disturbance; // How much longer a visit took at a speedup of 0; see self_check.h.
	bool disturbed; // That is too much to correct for.
	double untimed; // As in struct self_check.
	double phase; // The factor that corrected for the target running only at times, or 1.
	double stretch; // How many times as long the same work took, with the pauses; at least 1.
	uint32_t experiments;
	bool paired; // Each had baselines of its own.
};

struct gain gain_estimate(const struct causal_profile *profile, uint32_t target, uint32_t point,
			  double speedup);

/** A few experiments say little of their own noise, so pool it over the gains of a curve. */
void gains_share_noise(struct gain *gains, size_t count);

#endif
