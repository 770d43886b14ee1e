/*
 * Timing two things against each other. A machine's speed drifts by more than many an edit saves,
 * so the two run at once on one core, where they take turns every few milliseconds and drift alike.
 */
#ifndef LEVER_COMPILE_TRIAL_PAIR_H
#define LEVER_COMPILE_TRIAL_PAIR_H

struct pair_side {
	void (*run)(void *argument); // It starts programs, and waits for them.
	void *argument;
	double expected_ns; // The shorter side gets less of the core, so that both end together.
};

/** `worker` tells the threads that call this at once apart, so that each has a core. */
void pair_run(struct pair_side first, struct pair_side second, unsigned worker);

#endif
