/* What GCC's and LLVM's OpenMP runtimes have in common. Both spin before they block. */
#ifndef LEVER_CAUSAL_AGENT_OPENMP_H
#define LEVER_CAUSAL_AGENT_OPENMP_H

#include "causal/agent/self.h"

/** The thread arrives somewhere that others wait for it, and may wait for them. */
static inline void openmp_wait(struct frame caller)
{
	lvr_act(caller, OBJECT_OPENMP);
	lvr_wait(WAIT_SPINS | WAIT_RUNTIME, OBJECT_OPENMP, NULL);
}

/** Returns whether it was waiting. */
static inline bool openmp_woke(void)
{
	bool waited = lvr_me.waiting & WAIT_RUNTIME;
	lvr_me.waiting &= ~WAIT_RUNTIME;
	lvr_woke(BY(PEER));
	return waited;
}

/** It starts on a region's or a task's code, which the runtime calls from one place for all. */
static inline bool openmp_begin(const void *code)
{
	bool waited = openmp_woke();
	lvr_enter_context((uintptr_t)code);
	return waited;
}

#endif
