/* Applies causal/rules/waiting.h to the calling thread, and gives the tool samples of its waits. */
#ifndef LEVER_CAUSAL_AGENT_TARGET_WAITS_H
#define LEVER_CAUSAL_AGENT_TARGET_WAITS_H

#include "causal/agent/self.h"

/** A wait that is over. */
struct ended_wait {
	int64_t now;
	int64_t blocked_ns;
	bool by_outside; // No thread of the experiment ended it.
	uint32_t sample_ns; // What its sample stands for; 0 if it gets none.
	uint32_t speedup;
};

/** Whether the stack, or the thread's open zones, are in a line, a function or a zone. */
bool lvr_is_in(const struct stack *stack, uint32_t target);

/** During an experiment, as the thread is about to block. */
void lvr_target_wait_begin(uint32_t speedup);

/** Take back the forecast of lvr_target_wait_begin(), if it made one. */
void lvr_target_wait_retract(void);

/** Call it while the stack is still that of the call that waited. */
void lvr_target_wait_end(const struct ended_wait *wait);

#endif
