/*
 * Applies the rules of causal/rules to the current task, and pauses it. A function that is not
 * static is verified once, on its own, so the rules with loops or many branches get one each.
 */
#ifndef LEVER_CAUSAL_BPF_ACCOUNT_H
#define LEVER_CAUSAL_BPF_ACCOUNT_H

#include "causal/bpf/state.h"
#include "causal/rules/stage.h"
#include "causal/rules/waiting.h"

#define SPINS_MAX 100000
#define PAID_LATELY_NS 5000 // Little debt can have built up in this time.
#define PAUSED_MEMORY_NS \
	(8 * NS_PER_MS) // About as far back as the scheduler holds CPU time against a task.

INLINE struct delays *delays_of(struct hook *hook)
{
	return &hook->shm->experiments.delays;
}

INLINE uint32_t current_speedup(struct hook *hook)
{
	return stage_speedup(&hook->shm->experiments, hook->now);
}

INLINE bool is_idle(struct hook *hook)
{
	return virtual_time_is_idle(&hook->me->account, delays_of(hook), current_speedup(hook));
}

INLINE long forecast(struct hook *hook, int64_t delay)
{
	if (delay > hook->cpu->most)
		hook->cpu->most = delay;
	return 0;
}

static long forecast_core(uint64_t index, void *context)
{
	struct hook *hook = context;
	if (index == bpf_get_smp_processor_id())
		return 0;
	return forecast(hook, core_forecast(core_at(delays_of(hook), (uint32_t)index), hook->now,
					    FORECAST_NS));
}

static long forecast_waiter(uint64_t index, void *context)
{
	struct hook *hook = context;
	return forecast(hook, waiting_forecast(delays_of(hook), index, hook->now));
}

/** The most delay that any task has by `now`. */
__attribute__((noinline)) int64_t most_delay(int64_t now)
{
	// It needs no task, so any pointer will do.
	struct hook hook = { .now = now };
	if (!hook_init(&hook, (struct task_state *)&hook))
		return 0;
	hook.cpu->most = LOAD(&delays_of(&hook)->most);
	bpf_loop(hook.kernel->cores, forecast_core, &hook, 0);
	if (LOAD(&delays_of(&hook)->waiting))
		bpf_loop(WAITERS_MAX, forecast_waiter, &hook, 0);
	return hook.cpu->most;
}

INLINE int64_t waive(struct hook *hook, int64_t ns)
{
	return ns > 0 ? virtual_time_waive(&hook->me->account, ns, most_delay(hook->now)) : 0;
}

/** How much of the time since a running task's last update was the engine's. */
INLINE int64_t own_cost_by(struct task_state *task, int64_t now)
{
	return GREATER(LESSER(task->own_cost_ns, now - task->account.at), 0);
}

/** The delay that a running task has by `now`. */
INLINE int64_t delay_at(struct task_state *task, int64_t now)
{
	int64_t cost = own_cost_by(task, now);
	return cost + virtual_time_delay_at(&task->account, now - cost);
}

/** Bring a running task up to date. False if its account is idle, so that it has nothing to pay. */
INLINE bool account(struct hook *hook)
{
	struct task_state *me = hook->me;
	struct virtual_time *own = &me->account;
	me->age_ns = me->context_at > own->at ? hook->now - me->context_at :
						me->age_ns + hook->now - own->at;
	if (is_idle(hook)) {
		me->own_cost_ns = 0;
		virtual_time_skip(own, delays_of(hook), hook->now);
		return false;
	}
	int64_t earned = delay_at(me, hook->now) - own->delay;
	me->own_cost_ns = LESSER(me->own_cost_ns - own_cost_by(me, hook->now), NEGLIGIBLE_NS);
	virtual_time_charge(own, delays_of(hook), hook->now, bpf_get_smp_processor_id(), earned);
	return true;
}

/**
 * The last thing that a hook does. Its time from `since` on, and `untimed_ns`, are noted in the
 * task's own state for account() to take off the clock. Publishing them at once would take time
 * itself, as it moves cache lines between cores.
 */
INLINE void note_own_cost(struct task_state *me, int64_t since, uint32_t untimed_ns)
{
	me->own_cost_ns += (int64_t)bpf_ktime_get_ns() - since + untimed_ns;
}

struct pause {
	struct hook hook;
	int64_t until;
	uint32_t overhead;
};

static long spin(uint64_t index, void *context)
{
	struct pause *pause = context;
	struct hook *hook = &pause->hook;
	struct virtual_time *own = &hook->me->account;
	(void)index;
	hook->now = (int64_t)bpf_ktime_get_ns();
	hook->cpu->allowance -= GREATER(hook->now - own->at, 0);
	virtual_time_paused(own, delays_of(hook), hook->now, bpf_get_smp_processor_id(),
			    pause->overhead);
	if (virtual_time_owes(own, most_delay(hook->now)))
		return hook->now >= pause->until;
	hook->me->paid_at = own->at;
	return 1;
}

/**
 * Hold the core while the current task is in debt, for at most `limit_ns`, and return for how long.
 * This is the only place that pauses. The time since the task's last update counts as paused too,
 * which takes the engine's own cost off. `overhead` is as for virtual_time_paused().
 */
__attribute__((noinline)) int pay(int64_t limit_ns, uint32_t overhead)
{
	struct pause pause = { .overhead = overhead };
	struct hook *hook = &pause.hook;
	if (!hook_init(hook, own_state()))
		return 0;
	struct cpu *cpu = hook->cpu;
	struct virtual_time *own = &hook->me->account;
	int64_t start = own->at, ran = LESSER(start - cpu->allowed_at, KERNEL_BURST_MAX_NS);
	cpu->allowance = LESSER(cpu->allowance + GREATER(ran, 0) * KERNEL_PAUSE_PER_RUN,
				KERNEL_BURST_MAX_NS);
	// A task that wants the core has perhaps waited for one pause already.
	bool is_wanted = bpf_get_current_task_btf()->thread_info.flags & CORE_IS_WANTED;
	limit_ns = is_wanted ? 0 : LESSER(limit_ns, KERNEL_PAUSE_MAX_NS);
	pause.until = start + LESSER(limit_ns, cpu->allowance);
	virtual_time_set_rate(own, delays_of(hook), 0);
	bpf_loop(SPINS_MAX, spin, &pause, 0);
	cpu->allowed_at = own->at;
	hook->me->paused_ns = LESSER(hook->me->paused_ns + own->at - start, PAUSED_MEMORY_NS);
	return (int)(own->at - start);
}

/** The kernel's part of a system call is a context of its own. */
INLINE struct context context_of(struct task_state *me, uint32_t target)
{
	return (struct context){ me->context + me->in_call, me->role, target };
}

/** The rate at which the task earns in its context. */
__attribute__((noinline)) int rate_of(struct task_state *me, int64_t now)
{
	struct sampler_shm *shm = get_shm();
	if (!me || !shm)
		return 0;
	struct experiment_shm *experiments = &shm->experiments;
	return (int)share_rate(experiments, context_of(me, stage_target(experiments)),
			       me->spinning ? 0 : stage_speedup(experiments, now));
}

/** Start earning at that rate. */
INLINE void resume(struct hook *hook)
{
	virtual_time_set_rate(&hook->me->account, delays_of(hook),
			      (uint32_t)rate_of(hook->me, hook->now));
}

/**
 * A task that has only just paid, and goes on earning as it did, can leave its account as it is
 * until a later hook. That keeps a run of quick system calls cheap. True if it does so.
 */
INLINE bool put_off_account(struct hook *hook, uint32_t untimed_ns)
{
	struct task_state *me = hook->me;
	if (me->paid_at != me->account.at || hook->now - me->paid_at >= PAID_LATELY_NS ||
	    (uint32_t)rate_of(me, hook->now) != me->account.rate)
		return false;
	note_own_cost(me, hook->now, untimed_ns);
	return true;
}

__attribute__((noinline)) int advance(int64_t now, int64_t delay)
{
	struct sampler_shm *shm = get_shm();
	if (shm)
		stage_advance(&shm->experiments, now, delay);
	return 0;
}

INLINE void advance_if_due(struct hook *hook)
{
	if (stage_is_due(&hook->shm->experiments, hook->me->account.at))
		advance(hook->me->account.at, hook->me->account.delay);
}

__attribute__((noinline)) int note_hit(uint32_t weight_ns)
{
	struct sampler_shm *shm = get_shm();
	if (shm)
		stage_note_hit(&shm->experiments, weight_ns);
	return 0;
}

/** Learn from the sample in the task's `walk`. */
__attribute__((noinline)) int learn(uint32_t target, uint32_t weight_ns, uint32_t is_active,
				    int64_t now)
{
	struct hook hook = { .now = now };
	if (!hook_init(&hook, own_state()))
		return 0;
	struct experiment_shm *experiments = &hook.shm->experiments;
	struct task_state *me = hook.me;
	struct context context = context_of(me, target);
	me->peak = GREATER(me->peak, me->account.delay);
	// Pauses shorten a sample's weight, and should not be what decides this.
	if (is_active && share_needs_correction(experiments, context, hook.shm->period_ns))
		virtual_time_correct(&me->account, &experiments->delays, weight_ns, me->walk.hit,
				     current_speedup(&hook));
	share_learn(experiments, context,
		    (struct share_sample){ me->walk.hit, weight_ns, me->age_ns });
	if (me->walk.hit)
		note_hit(weight_ns);
	return 0;
}

#endif
