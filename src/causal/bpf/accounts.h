/* The accounts of virtual_time.c, share.c and stage.c, in the shapes that the verifier accepts. */
#ifndef LEVER_CAUSAL_BPF_ACCOUNTS_H
#define LEVER_CAUSAL_BPF_ACCOUNTS_H

#include "causal/bpf/state.h"

#define FORECAST_NS 10000000
#define WAIT_FORECAST_NS 200000000
#define NEGLIGIBLE_NS 2000
#define SPINS_MAX 100000
#define MEMORY_SAMPLES 64
#define AGE_MAX_NS 100000000

INLINE struct stage *current_stage(struct experiment_shm *experiments)
{
	return &experiments->stages[WITHIN(ONCE(experiments->step) / 2, STAGES_MAX)];
}

INLINE uint32_t current_speedup(struct hook *hook)
{
	struct experiment_shm *experiments = &hook->shm->experiments;
	uint32_t speedup = current_stage(experiments)->speedup;
	return hook->now < ONCE(experiments->limit) ? LESSER(speedup, WHOLE) : 0;
}

INLINE bool is_quiet(struct hook *hook)
{
	return !current_speedup(hook) && !hook->me->rate &&
	       ONCE(hook->shm->experiments.delays.most) - hook->me->delay < NEGLIGIBLE_NS;
}

INLINE struct core *core_at(struct hook *hook, uint32_t number)
{
	return &hook->shm->experiments.delays.cores[WITHIN(number, CORES_MAX)];
}

INLINE void forecast(struct hook *hook, struct core *core, int64_t limit)
{
	uint64_t rate = ONCE(core->rate);
	if (!rate)
		return;
	int64_t delay = ONCE(core->delay), ahead = hook->now - ONCE(core->at);
	delay += (int64_t)((uint64_t)GREATER(0, LESSER(ahead, limit)) * rate >> WHOLE_BITS);
	if (delay > hook->cpu->most)
		hook->cpu->most = delay;
}

static long forecast_core(uint64_t index, void *hook)
{
	if (index != bpf_get_smp_processor_id())
		forecast(hook, core_at(hook, (uint32_t)index), FORECAST_NS);
	return 0;
}

static long forecast_waiter(uint64_t index, void *context)
{
	struct hook *hook = context;
	forecast(hook, &hook->kernel->waiters[WITHIN(index, WAITERS_MAX)], WAIT_FORECAST_NS);
	return 0;
}

/** The most delay that any task has by `now`. */
__attribute__((noinline)) int64_t most_delay(int64_t now)
{
	struct hook hook = { .now = now };
	if (!hook_init(&hook, (struct task_state *)&hook))
		return 0;
	hook.cpu->most = ONCE(hook.shm->experiments.delays.most);
	bpf_loop(hook.kernel->cores, forecast_core, &hook, 0);
	if (current_stage(&hook.shm->experiments)->target & TARGET_WAIT_BIT)
		bpf_loop(WAITERS_MAX, forecast_waiter, &hook, 0);
	return hook.cpu->most;
}

/** Others that raise it at the same moment try again at their next entry. */
INLINE void raise_total(struct hook *hook, int64_t delay)
{
	int64_t *total = &hook->shm->experiments.delays.most, seen = ONCE(*total);
	if (seen < delay && (seen = __sync_val_compare_and_swap(total, seen, delay)) < delay)
		__sync_val_compare_and_swap(total, seen, delay);
}

/** Add delay that this core was used for, and let the others know. */
INLINE void book(struct hook *hook, int64_t spent)
{
	struct task_state *me = hook->me;
	int64_t floor = ONCE(hook->shm->experiments.delays.floor);
	me->core = bpf_get_smp_processor_id();
	me->at = hook->now;
	me->delay = GREATER(me->delay, floor) + spent;
	raise_total(hook, me->delay);

	struct core *core = core_at(hook, me->core);
	ONCE(core->at) = hook->now;
	ONCE(core->delay) = me->delay;
	ONCE(core->rate) = me->rate;
	core->owner = me->id;
	core->spent += spent;
	me->core_spent = core->spent;
}

INLINE void set_rate(struct hook *hook, uint32_t rate)
{
	hook->me->rate = rate;
	ONCE(core_at(hook, bpf_get_smp_processor_id())->rate) = rate;
}

INLINE int64_t scaled(int64_t ns, uint32_t rate)
{
	return ns > 0 ? (int64_t)((uint64_t)ns * rate >> WHOLE_BITS) : 0;
}

INLINE int64_t waive(struct hook *hook, int64_t ns)
{
	if (ns <= 0)
		return 0;
	int64_t debt = most_delay(hook->now) - hook->me->delay;
	ns = GREATER(0, LESSER(ns, debt));
	hook->me->delay += ns;
	return ns;
}

/** Bring a running task up to date. Returns whether there is any delay about. */
INLINE bool account(struct hook *hook)
{
	struct task_state *me = hook->me;
	int64_t ran = hook->now - me->at;
	me->age_ns += ran;
	if (is_quiet(hook)) {
		me->at = hook->now;
		me->delay = ONCE(hook->shm->experiments.delays.most);
		return false;
	}
	book(hook, scaled(ran, me->rate));
	return true;
}

struct pause {
	struct hook hook;
	int64_t until;
	uint32_t surcharge;
};

static long spin(uint64_t index, void *context)
{
	struct pause *pause = context;
	struct hook *hook = &pause->hook;
	(void)index;
	hook->now = (int64_t)bpf_ktime_get_ns();
	int64_t ns = hook->now - hook->me->at;
	ns = GREATER(ns, 0);
	hook->cpu->allowance -= ns;
	book(hook, ns + scaled(ns, pause->surcharge));
	return hook->now >= pause->until ||
	       most_delay(hook->now) - hook->me->delay < NEGLIGIBLE_NS / 2;
}

/**
 * Hold the core while the current task is in debt, for at most `limit_ns`. This is the only place
 * that pauses. A pause also counts `surcharge` more, and the time since the task's last entry.
 */
__attribute__((noinline)) int pay(int64_t limit_ns, uint32_t surcharge)
{
	struct pause pause = { .surcharge = surcharge };
	struct hook *hook = &pause.hook;
	if (!hook_init(hook, own_state()))
		return 0;
	struct cpu *cpu = hook->cpu;
	int64_t start = hook->me->at, ran = LESSER(start - cpu->allowed_at, KERNEL_BURST_MAX_NS);
	cpu->allowance = LESSER(cpu->allowance + GREATER(ran, 0) * KERNEL_PAUSE_PER_RUN,
				KERNEL_BURST_MAX_NS);
	// A task that wants the core has perhaps waited for one pause already.
	bool is_wanted = bpf_get_current_task_btf()->thread_info.flags & CORE_IS_WANTED;
	limit_ns = is_wanted ? 0 : LESSER(limit_ns, KERNEL_PAUSE_MAX_NS);
	pause.until = start + LESSER(limit_ns, cpu->allowance);
	set_rate(hook, 0);
	bpf_loop(SPINS_MAX, spin, &pause, 0);
	cpu->allowed_at = hook->me->at;
	return (int)(hook->me->at - start);
}

INLINE uint64_t share_key(struct task_state *me, uint32_t target, bool by_role)
{
	return mix(mix(me->context + me->in_call, target), by_role ? me->role : 1) | 1;
}

INLINE struct share *share_slot(struct experiment_shm *experiments, uint64_t key)
{
	struct share *pair = &experiments->shares[WITHIN(key >> 8, SHARES_MAX) & ~1ull];
	if (pair[0].key == key || pair[1].key == key)
		return pair[0].key == key ? pair : pair + 1;
	return pair[0].samples <= pair[1].samples ? pair : pair + 1;
}

/** The slot that knows the context, or -1. */
__attribute__((noinline)) int find_share(uint64_t by_role, uint64_t by_calls)
{
	uint32_t zero = 0;
	struct sampler_shm *shm = bpf_map_lookup_elem(&shm_map, &zero);
	for (int i = 0; shm && i < 4; i++) {
		uint64_t key = i < 2 ? by_role : by_calls,
			 slot = WITHIN((key >> 8 & ~1ull) + i % 2, SHARES_MAX);
		if (shm->experiments.shares[slot].key == key)
			return (int)slot;
	}
	return -1;
}

INLINE struct share *own_share(struct hook *hook, uint32_t target)
{
	int slot =
		find_share(share_key(hook->me, target, true), share_key(hook->me, target, false));
	return slot < 0 ? 0 : &hook->shm->experiments.shares[WITHIN(slot, SHARES_MAX)];
}

/** Start earning at the rate of the task's context. */
INLINE void resume(struct hook *hook)
{
	uint32_t target = current_stage(&hook->shm->experiments)->target,
		 speedup = current_speedup(hook);
	struct share *share = speedup && !hook->me->spinning ? own_share(hook, target) : 0;
	uint64_t part = share ? (share->share + 128) >> 8 : 0;
	set_rate(hook, (uint32_t)(LESSER(part, WHOLE) * speedup >> WHOLE_BITS));
}

INLINE uint32_t blend(uint64_t mean, uint64_t value, uint64_t part, uint64_t whole)
{
	return (uint32_t)((mean * (whole - part) + value * part + whole / 2) / whole);
}

__attribute__((noinline)) int teach(uint64_t key, uint32_t hit, uint32_t weight_ns, uint64_t age_ns)
{
	uint32_t zero = 0;
	struct sampler_shm *shm = bpf_map_lookup_elem(&shm_map, &zero);
	if (!shm || !weight_ns)
		return 0;
	struct share *share = share_slot(&shm->experiments, key);
	if (share->key != key) {
		share->key = key;
		share->samples = 0;
	}
	uint64_t samples = LESSER(share->samples, MEMORY_SAMPLES - 1);
	uint64_t whole = samples * share->weight_ns + weight_ns;
	share->share = blend(share->share, hit ? WHOLE << 8 : 0, weight_ns, whole);
	share->age_ns = blend(share->age_ns, LESSER(age_ns, AGE_MAX_NS), weight_ns, whole);
	share->weight_ns = blend(share->weight_ns, weight_ns, 1, samples + 1);
	share->samples = (uint32_t)samples + 1;
	return 0;
}

/** Go on to the next stage if it is time to. */
__attribute__((noinline)) int advance(int64_t now, int64_t delay)
{
	uint32_t zero = 0;
	struct sampler_shm *shm = bpf_map_lookup_elem(&shm_map, &zero);
	if (!shm)
		return 0;
	struct experiment_shm *experiments = &shm->experiments;
	uint32_t step = ONCE(experiments->step), next = step / 2 + 1;
	struct stage *stage = &experiments->stages[WITHIN(step / 2, STAGES_MAX)];
	if (now < ONCE(experiments->due) || step % 2 || next >= ONCE(experiments->planned))
		return 0;
	if (now < experiments->limit && stage->point < POINTS_MAX) {
		uint64_t point = WITHIN(stage->point, POINTS_MAX), armed = ONCE(experiments->armed);
		uint64_t visits = ONCE(experiments->points[point].departures);
		if (!armed)
			__sync_val_compare_and_swap(&experiments->armed, 0, visits + 1);
		if (!armed || visits < armed ||
		    visits - experiments->snapshots[WITHIN(step / 2, STAGES_MAX)]
					    .points[point]
					    .departures <
			    stage->visits)
			return 0;
	}
	if (__sync_val_compare_and_swap(&experiments->step, step, step + 1) != step)
		return 0;

	struct snapshot *snapshot = &experiments->snapshots[WITHIN(next, STAGES_MAX)];
	bpf_probe_read_kernel(snapshot->points, sizeof(snapshot->points), experiments->points);
	snapshot->time = now;
	snapshot->delay = delay;
	snapshot->unseen_ns = experiments->unseen_ns;
	stage = &experiments->stages[WITHIN(next, STAGES_MAX)];
	if (stage->fresh)
		experiments->delays.floor = experiments->delays.most;
	experiments->due = now + stage->length_ns;
	experiments->limit = now + stage->limit_ns;
	experiments->armed = 0;
	__sync_val_compare_and_swap(&experiments->step, step + 1, step + 2);
	return 0;
}

INLINE void advance_if_due(struct hook *hook)
{
	if (hook->me->at >= ONCE(hook->shm->experiments.due))
		advance(hook->me->at, hook->me->delay);
}

#endif
