#include "causal/agent/stage.h"

/**
 * A stage that ended between two visits would count up to a visit too few. Nobody is told of
 * coz.h's visits, so the count is noted when the stage is due, and then watched.
 */
static bool is_at_visit(struct experiment_shm *experiments, uint32_t number)
{
	const struct stage *stage = &experiments->stages[number % STAGES_MAX];
	if (stage->point >= POINTS_MAX)
		return true;
	uint64_t visits = LOAD(&experiments->points[stage->point].departures),
		 armed = LOAD(&experiments->armed);
	uint64_t before =
		experiments->snapshots[number % STAGES_MAX].points[stage->point].departures;
	if (!armed)
		SWAP_IF(&experiments->armed, 0, visits + 1);
	return armed && visits >= armed && visits - before >= stage->visits;
}

void lvr_stage_advance(struct experiment_shm *experiments, int64_t now, int64_t delay)
{
	uint32_t step = LOAD(&experiments->step), next = step / 2 + 1;
	if (now < LOAD(&experiments->due) || step % 2 || next >= LOAD(&experiments->planned) ||
	    (now < LOAD(&experiments->limit) && !is_at_visit(experiments, step / 2)) ||
	    !SWAP_IF(&experiments->step, step, step + 1))
		return;

	struct snapshot *snapshot = &experiments->snapshots[next % STAGES_MAX];
	for (uint32_t i = 0; i < POINTS_MAX; i++) {
		if (experiments->point_keys[i])
			snapshot->points[i] = experiments->points[i];
	}
	snapshot->time = now;
	snapshot->delay = delay;
	snapshot->unseen_ns = LOAD(&experiments->unseen_ns);

	const struct stage *stage = &experiments->stages[next % STAGES_MAX];
	if (stage->fresh)
		STORE(&experiments->delays.floor, LOAD(&experiments->delays.most));
	STORE(&experiments->due, now + stage->length_ns);
	STORE(&experiments->limit, now + stage->limit_ns);
	STORE(&experiments->armed, 0);
	SWAP_IF(&experiments->step, step + 1, step + 2);
}
