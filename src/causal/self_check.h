/*
 * Whether the engine changes the program that it measures. In every second baseline it does all
 * that it does in an experiment, but at a speedup of 0; in the others it rests. The two should
 * agree.
 */
#ifndef LEVER_CAUSAL_SELF_CHECK_H
#define LEVER_CAUSAL_SELF_CHECK_H

#include "util/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct experiment;

/** `change` and `noise` shrink to 0 as far as chance explains the difference. */
struct self_check {
	double change; // The fraction by which the engine's work raises the cost of a visit.
	double noise; // Its standard error.
	double untimed; // The share of the time that may be the engine's, in both kinds alike.
	bool failed; // The change is too large to correct for.
};

/** The baselines of one progress point. Starts zeroed. */
struct self_checker {
	struct self_check result;
	VECTOR(double) ratios; // Logarithms: of an accounted baseline to the resting one before it.
	size_t judged; // How many of those `result` is from.
	double timed_ns, untimed_ns, accounted_ns;
	uint64_t resting_run, resting_number; // Of the last baseline, if the engine rested in it.
	double resting_cost;
};

/** Add baselines in order. `cost` is that of one visit. */
void self_checker_add(struct self_checker *checker, const struct experiment *baseline, double cost);
void self_checker_deinit(struct self_checker *checker);

#endif
