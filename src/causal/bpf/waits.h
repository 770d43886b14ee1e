/* Applies causal/rules/waiting.h to a task, and gives the tool samples of its waits. */
#ifndef LEVER_CAUSAL_BPF_WAITS_H
#define LEVER_CAUSAL_BPF_WAITS_H

#include "causal/bpf/account.h"
#include "causal/bpf/stacks.h"

INLINE struct context wait_context(struct hook *hook)
{
	return waiting_context(context_of(hook->me, stage_target(&hook->shm->experiments)));
}

/** Fill in the current task's `walk` for a wait. False if a table is missing. */
__attribute__((noinline)) int walk_wait(int64_t now)
{
	struct hook hook = { .now = now };
	if (!hook_init(&hook, own_state()) ||
	    !walk_user(stage_target(&hook.shm->experiments) & ~TARGET_WAIT_BIT, false, now))
		return false;
	walk_zones(&hook);
	return true;
}

__attribute__((noinline)) int learn_wait(struct task_state *task, uint32_t hit, int64_t ns)
{
	struct hook hook;
	if (hook_init(&hook, task))
		waiting_learn(&hook.shm->experiments, wait_context(&hook), hit, ns);
	return 0;
}

/** The current task blocks. It is inline because Linux 6.1 lets calls nest only 8 deep. */
INLINE int begin_wait(int64_t now)
{
	struct hook hook = { .now = now };
	if (!hook_init(&hook, own_state()))
		return 0;
	struct task_state *me = hook.me;
	uint32_t speedup = current_speedup(&hook);
	if (!speedup || me->busy)
		return 0;
	// No hook follows a page fault, so its stack has to be looked at now.
	if (me->in_call)
		me->wait_rate = share_rate(&hook.shm->experiments, wait_context(&hook), speedup);
	else
		me->wait_rate = walk_wait(now) && me->walk.hit ? speedup : 0;
	if (me->wait_rate)
		waiting_announce(&me->account, delays_of(&hook), me->wait_rate);
	return 0;
}

/** The hook's task, which is not the current one, is woken after `waited_ns`. */
INLINE void end_wait(struct hook *hook, int64_t waited_ns, bool by_outside)
{
	struct task_state *me = hook->me;
	struct delays *delays = delays_of(hook);
	int64_t earned = 0;
	if (me->wait_rate && by_outside) {
		uint32_t speedup = current_speedup(hook);
		earned = scaled(waiting_span(delays, hook->now, waited_ns),
				LESSER(me->wait_rate, speedup));
		waiting_earn(&me->account, delays, earned);
	} else if (me->wait_rate) {
		learn_wait(me, false, waited_ns);
	}
	if (me->wait_rate)
		waiting_retract(&me->account, delays);
	me->wait_rate = 0;
	if (by_outside && me->in_call) {
		me->waited_ns += waited_ns;
		me->wait_earned_ns += earned;
	}
}

/** A system call that waited returns: sample that, and replace the forecast by what is so. */
__attribute__((noinline)) int settle_waits(int64_t now)
{
	struct hook hook = { .now = now };
	if (!hook_init(&hook, own_state()))
		return 0;
	struct task_state *me = hook.me;
	struct delays *delays = delays_of(&hook);
	int64_t ns = me->waited_ns;
	uint32_t period = hook.shm->period_ns, speedup = current_speedup(&hook);
	uint32_t weight = (uint32_t)GREATER(LESSER(ns, 0xffffffffLL), period);
	bool sampled = waiting_is_sampled(ns, period, bpf_get_prandom_u32());
	if (!(sampled || (speedup && ns >= WAIT_MIN_NS)) || !walk_wait(now))
		return 0;
	if (sampled)
		give_sample(weight, SAMPLE_WAIT, now);
	if (sampled && me->walk.hit)
		note_hit(weight);
	if (!speedup)
		return 0;
	learn_wait(me, me->walk.hit, ns);
	int64_t earned = scaled(waiting_span(delays, now, ns), me->walk.hit ? speedup : 0);
	waiting_earn(&me->account, delays, earned - me->wait_earned_ns);
	return 0;
}

#endif
