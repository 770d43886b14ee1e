/* Following the tool's plan. */
#ifndef LEVER_CAUSAL_AGENT_STAGE_H
#define LEVER_CAUSAL_AGENT_STAGE_H

#include "runtime/shm/experiment_shm.h"

static inline uint32_t stage_number(const struct lab *lab)
{
	return LOAD(&lab->step) / 2;
}

static inline const struct stage *stage_current(const struct lab *lab)
{
	return &lab->stages[stage_number(lab) % STAGES_MAX];
}

static inline uint32_t stage_speedup(const struct lab *lab, int64_t now)
{
	return now < LOAD(&lab->limit) ? LESSER(stage_current(lab)->speedup, WHOLE) : 0;
}

/** Go on to the next stage if it is time to. `delay` is the calling thread's. */
void lvr_stage_advance(struct lab *lab, int64_t now, int64_t delay);

#endif
