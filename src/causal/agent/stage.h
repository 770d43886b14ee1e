/* Following the tool's plan. */
#ifndef LEVER_CAUSAL_AGENT_STAGE_H
#define LEVER_CAUSAL_AGENT_STAGE_H

#include "runtime/shm/experiment_shm.h"

static inline uint32_t stage_number(const struct experiment_shm *experiments)
{
	return LOAD(&experiments->step) / 2;
}

static inline const struct stage *stage_current(const struct experiment_shm *experiments)
{
	return &experiments->stages[stage_number(experiments) % STAGES_MAX];
}

static inline uint32_t stage_speedup(const struct experiment_shm *experiments, int64_t now)
{
	return now < LOAD(&experiments->limit) ?
		       LESSER(stage_current(experiments)->speedup, WHOLE) :
		       0;
}

/** Go on to the next stage if it is time to. `delay` is the calling thread's. */
void lvr_stage_advance(struct experiment_shm *experiments, int64_t now, int64_t delay);

#endif
