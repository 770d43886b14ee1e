#include "causal/agent/target_waits.h"

#include "causal/rules/stage.h"
#include "causal/rules/waiting.h"
#include "profile/agent/thread_area.h"

bool lvr_is_in(const struct stack *stack, uint32_t target)
{
	if (target & TARGET_ZONE_BIT) {
		for (uint32_t i = 0; i < LESSER(lvr_me.zone_depth, ZONE_DEPTH_MAX); i++) {
			if (lvr_me.zones[i] == target)
				return true;
		}
		return false;
	}
	return lvr_stack_has(stack, target);
}

static struct context wait_context(void)
{
	return waiting_context((struct context){ lvr_me.context, lvr_me.role,
						 stage_target(&lvr_shm->experiments) });
}

void lvr_target_wait_begin(uint32_t speedup)
{
	struct experiment_shm *experiments = &lvr_shm->experiments;
	uint32_t rate = share_rate(experiments, wait_context(), speedup);
	lvr_me.announced = rate != 0;
	if (rate)
		waiting_announce(&lvr_me.account, &experiments->delays, rate);
}

void lvr_target_wait_retract(void)
{
	if (lvr_me.announced)
		waiting_retract(&lvr_me.account, &lvr_shm->experiments.delays);
	lvr_me.announced = false;
}

/** Waits must not crowd the samples of running threads out. */
static bool has_room_for_sample(void)
{
	return LOAD(&lvr_shm->samples_given) - LOAD(&lvr_shm->samples_taken) <
	       lvr_shm->sample_slots / 2;
}

/** Sample the wait, and return whether it is in the target. */
static __attribute__((noinline)) bool look_at_stack(uint32_t target, uint32_t sample_ns)
{
	struct stack *stack = lvr_area ? &lvr_area->walked : NULL;
	if (!stack || !lvr_stack_walk_from(CALLER, stack))
		return false;
	if (sample_ns && has_room_for_sample())
		lvr_sample_give(&(struct tick){ .weight_ns = sample_ns, .is_wait = true }, stack,
				stage_number(&lvr_shm->experiments), lvr_me.zones,
				LESSER(lvr_me.zone_depth, ZONE_DEPTH_MAX), NULL);
	return lvr_is_in(stack, target & ~TARGET_WAIT_BIT);
}

void lvr_target_wait_end(const struct ended_wait *wait)
{
	struct experiment_shm *experiments = &lvr_shm->experiments;
	struct context context = wait_context();
	bool hit = wait->by_outside && wait->blocked_ns >= WAIT_MIN_NS &&
		   look_at_stack(context.target, wait->sample_ns);
	if (hit && wait->sample_ns)
		stage_note_hit(experiments, wait->sample_ns);
	if (!wait->speedup)
		return;
	waiting_learn(experiments, context, hit, wait->blocked_ns);
	if (hit)
		waiting_earn(&lvr_me.account, &experiments->delays,
			     scaled(waiting_span(&experiments->delays, wait->now, wait->blocked_ns),
				    wait->speedup));
}
