/* The engine that needs no privileges: an agent in each process samples and pauses its threads. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_USER_ENGINE_H
#define LEVER_CAUSAL_EXPERIMENTS_USER_ENGINE_H

#include "profile/sampler.h"

struct error *user_engine_prepare(struct sampler *sampler, struct strings *environment);

#endif
