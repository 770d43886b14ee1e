/* The accounts of virtual_time.c, share.c and stage.c, in the shapes that the verifier accepts. */
#ifndef LEVER_CAUSAL_BPF_ACCOUNTS_H
#define LEVER_CAUSAL_BPF_ACCOUNTS_H

#include "causal/bpf/state.h"

#define FORECAST_NS 10000000
#define WAIT_FORECAST_NS 200000000
#define TRIFLE_NS 2000
#define SPINS_MAX 100000
#define MEMORY_SAMPLES 64
#define AGE_MAX_NS 100000000

INLINE struct stage *current_stage(struct experiment_shm *experiments)
{
	return &experiments->stages[WITHIN(ONCE(experiments->step) / 2, STAGES_MAX)];
}

INLINE uint32_t current_speedup(struct scene *scene)
{
	struct experiment_shm *experiments = &scene->shm->experiments;
	uint32_t speedup = current_stage(experiments)->speedup;
	return scene->now < ONCE(experiments->limit) ? LESSER(speedup, WHOLE) : 0;
}

INLINE bool is_quiet(struct scene *scene)
{
	return !current_speedup(scene) && !scene->me->rate &&
	       ONCE(scene->shm->experiments.bank.delay) - scene->me->delay < TRIFLE_NS;
}

INLINE struct core *core_at(struct scene *scene, uint32_t number)
{
	return &scene->shm->experiments.bank.cores[WITHIN(number, CORES_MAX)];
}

INLINE void forecast(struct scene *scene, struct core *core, int64_t limit)
{
	uint64_t rate = ONCE(core->rate);
	if (!rate)
		return;
	int64_t delay = ONCE(core->delay), ahead = scene->now - ONCE(core->at);
	delay += (int64_t)((uint64_t)GREATER(0, LESSER(ahead, limit)) * rate >> WHOLE_BITS);
	if (delay > scene->cpu->most)
		scene->cpu->most = delay;
}

static long forecast_core(uint64_t index, void *scene)
{
	if (index != bpf_get_smp_processor_id())
		forecast(scene, core_at(scene, (uint32_t)index), FORECAST_NS);
	return 0;
}

static long forecast_waiter(uint64_t index, void *context)
{
	struct scene *scene = context;
	forecast(scene, &scene->kernel->waiters[WITHIN(index, WAITERS_MAX)], WAIT_FORECAST_NS);
	return 0;
}

/** The most delay that any task has by `now`. */
__attribute__((noinline)) int64_t most_delay(int64_t now)
{
	struct scene scene = { .now = now };
	if (!set_scene(&scene, (struct life *)&scene))
		return 0;
	scene.cpu->most = ONCE(scene.shm->experiments.bank.delay);
	bpf_loop(scene.kernel->cores, forecast_core, &scene, 0);
	if (current_stage(&scene.shm->experiments)->target & TARGET_WAIT_BIT)
		bpf_loop(WAITERS_MAX, forecast_waiter, &scene, 0);
	return scene.cpu->most;
}

/** Others that raise it at the same moment try again at their next entry. */
INLINE void raise_total(struct scene *scene, int64_t delay)
{
	int64_t *total = &scene->shm->experiments.bank.delay, seen = ONCE(*total);
	if (seen < delay && (seen = __sync_val_compare_and_swap(total, seen, delay)) < delay)
		__sync_val_compare_and_swap(total, seen, delay);
}

/** Add delay that this core was used for, and let the others know. */
INLINE void book(struct scene *scene, int64_t spent)
{
	struct life *me = scene->me;
	int64_t floor = ONCE(scene->shm->experiments.bank.floor);
	me->core = bpf_get_smp_processor_id();
	me->at = scene->now;
	me->delay = GREATER(me->delay, floor) + spent;
	raise_total(scene, me->delay);

	struct core *core = core_at(scene, me->core);
	ONCE(core->at) = scene->now;
	ONCE(core->delay) = me->delay;
	ONCE(core->rate) = me->rate;
	core->owner = me->id;
	core->spent += spent;
	me->core_spent = core->spent;
}

INLINE void set_rate(struct scene *scene, uint32_t rate)
{
	scene->me->rate = rate;
	ONCE(core_at(scene, bpf_get_smp_processor_id())->rate) = rate;
}

INLINE int64_t scaled(int64_t ns, uint32_t rate)
{
	return ns > 0 ? (int64_t)((uint64_t)ns * rate >> WHOLE_BITS) : 0;
}

INLINE int64_t waive(struct scene *scene, int64_t ns)
{
	if (ns <= 0)
		return 0;
	int64_t debt = most_delay(scene->now) - scene->me->delay;
	ns = GREATER(0, LESSER(ns, debt));
	scene->me->delay += ns;
	return ns;
}

/** Bring a running task up to date. Returns whether there is any delay about. */
INLINE bool account(struct scene *scene)
{
	struct life *me = scene->me;
	int64_t ran = scene->now - me->at;
	me->age_ns += ran;
	if (is_quiet(scene)) {
		me->at = scene->now;
		me->delay = ONCE(scene->shm->experiments.bank.delay);
		return false;
	}
	book(scene, scaled(ran, me->rate));
	return true;
}

struct pause {
	struct scene scene;
	int64_t until;
	uint32_t surcharge;
};

static long spin(uint64_t index, void *context)
{
	struct pause *pause = context;
	struct scene *scene = &pause->scene;
	(void)index;
	scene->now = (int64_t)bpf_ktime_get_ns();
	int64_t ns = scene->now - scene->me->at;
	ns = GREATER(ns, 0);
	scene->cpu->allowance -= ns;
	book(scene, ns + scaled(ns, pause->surcharge));
	return scene->now >= pause->until ||
	       most_delay(scene->now) - scene->me->delay < TRIFLE_NS / 2;
}

/**
 * Hold the core while the current task is in debt, for at most `limit_ns`. This is the only place
 * that pauses. A pause also counts `surcharge` more, and the time since the task's last entry.
 */
__attribute__((noinline)) int pay(int64_t limit_ns, uint32_t surcharge)
{
	struct pause pause = { .surcharge = surcharge };
	struct scene *scene = &pause.scene;
	if (!set_scene(scene, own_life()))
		return 0;
	struct cpu *cpu = scene->cpu;
	int64_t start = scene->me->at, ran = LESSER(start - cpu->allowed_at, KERNEL_BURST_MAX_NS);
	cpu->allowance = LESSER(cpu->allowance + GREATER(ran, 0) * KERNEL_PAUSE_PER_RUN,
				KERNEL_BURST_MAX_NS);
	// A task that wants the core has perhaps waited for one pause already.
	bool is_wanted = bpf_get_current_task_btf()->thread_info.flags & CORE_IS_WANTED;
	limit_ns = is_wanted ? 0 : LESSER(limit_ns, KERNEL_PAUSE_MAX_NS);
	pause.until = start + LESSER(limit_ns, cpu->allowance);
	set_rate(scene, 0);
	bpf_loop(SPINS_MAX, spin, &pause, 0);
	cpu->allowed_at = scene->me->at;
	return (int)(scene->me->at - start);
}

INLINE uint64_t share_key(struct life *me, uint32_t target, bool by_role)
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

INLINE struct share *own_share(struct scene *scene, uint32_t target)
{
	int slot =
		find_share(share_key(scene->me, target, true), share_key(scene->me, target, false));
	return slot < 0 ? 0 : &scene->shm->experiments.shares[WITHIN(slot, SHARES_MAX)];
}

/** Start earning at the rate of the task's context. */
INLINE void resume(struct scene *scene)
{
	uint32_t target = current_stage(&scene->shm->experiments)->target,
		 speedup = current_speedup(scene);
	struct share *share = speedup && !scene->me->spinning ? own_share(scene, target) : 0;
	uint64_t part = share ? (share->share + 128) >> 8 : 0;
	set_rate(scene, (uint32_t)(LESSER(part, WHOLE) * speedup >> WHOLE_BITS));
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
		    visits - experiments->marks[WITHIN(step / 2, STAGES_MAX)]
					    .points[point]
					    .departures <
			    stage->visits)
			return 0;
	}
	if (__sync_val_compare_and_swap(&experiments->step, step, step + 1) != step)
		return 0;

	struct mark *mark = &experiments->marks[WITHIN(next, STAGES_MAX)];
	bpf_probe_read_kernel(mark->points, sizeof(mark->points), experiments->points);
	mark->time = now;
	mark->delay = delay;
	mark->unseen_ns = experiments->unseen_ns;
	stage = &experiments->stages[WITHIN(next, STAGES_MAX)];
	if (stage->fresh)
		experiments->bank.floor = experiments->bank.delay;
	experiments->due = now + stage->length_ns;
	experiments->limit = now + stage->limit_ns;
	experiments->armed = 0;
	__sync_val_compare_and_swap(&experiments->step, step + 1, step + 2);
	return 0;
}

INLINE void advance_if_due(struct scene *scene)
{
	if (scene->me->at >= ONCE(scene->shm->experiments.due))
		advance(scene->me->at, scene->me->delay);
}

#endif
