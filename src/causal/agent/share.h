/*
 * How much of what a thread is running now is in the target.
 *
 * Pausing the others once per sample works only if threads meet less often than samples come. So
 * samples teach each context, which is the code after one synchronising call, its share; and the
 * thread earns delay at that rate all the while. Where a context runs for many samples, they
 * correct the estimate as well.
 */
#ifndef LEVER_CAUSAL_AGENT_SHARE_H
#define LEVER_CAUSAL_AGENT_SHARE_H

#include "runtime/shm/experiment_shm.h"

struct context {
	uint64_t calls; // A hash.
	uint64_t role; // Threads that run the same code may still take different branches.
	uint32_t target;
};

uint32_t lvr_share_of(const struct experiment_shm *experiments, struct context context);

/** Returns whether the sample should also correct what was earned. */
bool lvr_share_learn(struct experiment_shm *experiments, struct context context, bool hit,
		     uint32_t weight_ns, int64_t age_ns);

#endif
