#include "causal/agent/stage.h"

/**
 * A stage that ended between two visits would count up to a visit too few. Nobody is told of
 * coz.h's visits, so the count is noted when the stage is due, and then watched.
 */
static bool is_at_visit(struct lab *lab, uint32_t number)
{
	const struct stage *stage = &lab->stages[number % STAGES_MAX];
	if (stage->point >= POINTS_MAX)
		return true;
	uint64_t visits = LOAD(&lab->points[stage->point].departures), armed = LOAD(&lab->armed);
	uint64_t before = lab->marks[number % STAGES_MAX].points[stage->point].departures;
	if (!armed)
		SWAP_IF(&lab->armed, 0, visits + 1);
	return armed && visits >= armed && visits - before >= stage->visits;
}

void lvr_stage_advance(struct lab *lab, int64_t now, int64_t delay)
{
	uint32_t step = LOAD(&lab->step), next = step / 2 + 1;
	if (now < LOAD(&lab->due) || step % 2 || next >= LOAD(&lab->planned) ||
	    (now < LOAD(&lab->limit) && !is_at_visit(lab, step / 2)) ||
	    !SWAP_IF(&lab->step, step, step + 1))
		return;

	struct mark *mark = &lab->marks[next % STAGES_MAX];
	for (uint32_t i = 0; i < POINTS_MAX; i++) {
		if (lab->point_keys[i])
			mark->points[i] = lab->points[i];
	}
	mark->time = now;
	mark->delay = delay;
	mark->unseen_ns = LOAD(&lab->unseen_ns);

	const struct stage *stage = &lab->stages[next % STAGES_MAX];
	if (stage->fresh)
		STORE(&lab->bank.floor, LOAD(&lab->bank.delay));
	STORE(&lab->due, now + stage->length_ns);
	STORE(&lab->limit, now + stage->limit_ns);
	STORE(&lab->armed, 0);
	SWAP_IF(&lab->step, step + 1, step + 2);
}
