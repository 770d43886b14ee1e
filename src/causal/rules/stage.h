/* Following the stages that the tool has planned, and leaving it what it measures them by. */
#ifndef LEVER_CAUSAL_RULES_STAGE_H
#define LEVER_CAUSAL_RULES_STAGE_H

#include "runtime/shm/experiment_shm.h"

static ALWAYS_INLINE uint32_t stage_number(const struct experiment_shm *experiments)
{
	return LOAD(&experiments->step) / 2;
}

static ALWAYS_INLINE const struct stage *stage_at(const struct experiment_shm *experiments,
						  uint32_t number)
{
	return &experiments->stages[WITHIN(number, STAGES_MAX)];
}

static ALWAYS_INLINE uint32_t stage_target(const struct experiment_shm *experiments)
{
	return stage_at(experiments, stage_number(experiments))->target;
}

/** It lapses at the stage's limit, so that the pauses stop if the tool dies. */
static ALWAYS_INLINE uint32_t stage_speedup(const struct experiment_shm *experiments, int64_t now)
{
	uint32_t speedup = stage_at(experiments, stage_number(experiments))->speedup;
	return now < LOAD(&experiments->limit) ? LESSER(speedup, WHOLE) : 0;
}

static ALWAYS_INLINE bool stage_is_due(const struct experiment_shm *experiments, int64_t now)
{
	return now >= LOAD(&experiments->due);
}

/**
 * Whether the stage's progress point has been visited since the stage became due, and often enough.
 * A stage that ended between two visits would count up to a visit too few. Nobody is told of
 * coz.h's visits, so the first call notes the count, and later ones watch it.
 */
static ALWAYS_INLINE bool stage_is_at_visit(struct experiment_shm *experiments, uint32_t number)
{
	const struct stage *stage = stage_at(experiments, number);
	if (stage->point >= POINTS_MAX)
		return true;
	const struct snapshot *start = &experiments->snapshots[WITHIN(number, STAGES_MAX)];
	uint64_t point = WITHIN(stage->point, POINTS_MAX);
	uint64_t visits = LOAD(&experiments->points[point].departures);
	uint64_t awaited = LOAD(&experiments->awaited_visit);
	if (!awaited)
		SWAP_IF(&experiments->awaited_visit, 0, visits + 1);
	return awaited && visits >= awaited &&
	       visits - start->points[point].departures >= stage->visits;
}

/** Go on to the next stage if it is time to. `delay` is the calling thread's. */
static ALWAYS_INLINE void stage_advance(struct experiment_shm *experiments, int64_t now,
					int64_t delay)
{
	uint32_t step = LOAD(&experiments->step), next = step / 2 + 1;
	if (!stage_is_due(experiments, now) || step % 2 || next >= LOAD(&experiments->planned) ||
	    (now < LOAD(&experiments->limit) && !stage_is_at_visit(experiments, step / 2)) ||
	    !SWAP_IF(&experiments->step, step, step + 1))
		return;

	struct snapshot *snapshot = &experiments->snapshots[WITHIN(next, STAGES_MAX)];
	for (uint32_t i = 0; i < POINTS_MAX; i++)
		snapshot->points[i] = experiments->points[i];
	snapshot->time = now;
	snapshot->delay = delay;
	snapshot->unseen_ns = LOAD(&experiments->unseen_ns);
	snapshot->dropped_ns = LOAD(&experiments->dropped_ns);

	const struct stage *stage = stage_at(experiments, next);
	if (stage->forgives) {
		STORE(&experiments->delays.floor, LOAD(&experiments->delays.most));
		STORE(&experiments->delays.floor_at, now);
		STORE(&experiments->delays.waiting, 0);
	}
	STORE(&experiments->due, now + stage->length_ns);
	STORE(&experiments->limit, now + stage->limit_ns);
	STORE(&experiments->awaited_visit, 0);
	SWAP_IF(&experiments->step, step + 1, step + 2);
}

/**
 * At a sample in the target, note how many requests are in flight at each of coz.h's latency
 * points. The tool takes the delay off that many requests.
 */
static ALWAYS_INLINE void stage_note_hit(struct experiment_shm *experiments, uint32_t weight_ns)
{
	if (!LOAD(&experiments->any_polled))
		return;
	for (uint32_t i = 0; i < POINTS_MAX; i++) {
		struct point *point = &experiments->points[i];
		if (!point->polled)
			continue;
		int64_t in_flight = (int64_t)(LOAD(&point->arrivals) - LOAD(&point->departures));
		FETCH_ADD(&point->hit_load_ns, in_flight * weight_ns);
		FETCH_ADD(&point->hit_ns, weight_ns);
	}
}

#endif
