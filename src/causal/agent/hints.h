/* What the wrappers do under the kernel engine, which sees system calls by itself. */
#ifndef LEVER_CAUSAL_AGENT_HINTS_H
#define LEVER_CAUSAL_AGENT_HINTS_H

#include "causal/agent/self.h"

void lvr_hint_start(void);
void lvr_hint_act(const void *object, uint64_t variant);
void lvr_hint_wait(unsigned flags, const void *object);
void lvr_hint_woke(enum waker waker);

#endif
