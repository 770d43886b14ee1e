/* The engine that needs no privileges: an agent in each process samples and pauses its threads. */
#ifndef LEVER_CONTROL_CAUSAL_USER_H
#define LEVER_CONTROL_CAUSAL_USER_H

#include "control/sampler.h"

struct error *user_engine_prepare(struct sampler *sampler, struct strings *environment);

#endif
