/*
 * A uprobe traps into the kernel at each visit, which can slow a program by more than the target
 * does. This turns a gain of the probed program into one of the program as it runs without lever.
 */
#ifndef LEVER_CAUSAL_PROBE_COST_H
#define LEVER_CAUSAL_PROBE_COST_H

#include "causal/gain.h"

/** How much of the cost of a visit, as it was measured, was the uprobes'. All 0 without any. */
struct probe_share {
	double likely, least, most;
	double inside_least, inside_most; // How much of that counted as the target's own time.
};

struct probe_share probe_share_of(const struct causal_profile *profile,
				  const struct causal_span *span);

/** Correct the gain, and widen its interval. False if too little of it is then left to show. */
bool probe_correct(struct gain *gain, struct probe_share share);

#endif
