/*
 * Learning what share of the code that a thread is running now is in the target.
 *
 * Pausing the others once per sample works only if threads meet less often than samples come. So
 * samples teach each context, which is the code after one synchronising call, its share; and the
 * thread earns delay at that rate all the while. Where a context runs for many samples, they
 * correct what was earned as well.
 */
#ifndef LEVER_CAUSAL_RULES_SHARE_H
#define LEVER_CAUSAL_RULES_SHARE_H

#include "runtime/shm/experiment_shm.h"

#define SHARE_MEMORY 64 // A share is a running mean over about this many samples.
#define SHARE_NS_MAX (100 * NS_PER_MS) // Keeps the products in share_blend() within 64 bits.

struct context {
	uint64_t calls; // A hash of the stack at the synchronising call.
	uint64_t role; // Threads that run the same code may still take different branches.
	uint32_t target;
};

struct share_sample {
	bool hit; // It is in the target.
	uint32_t weight_ns; // The CPU time that it stands for.
	int64_t age_ns; // How long the thread had run in the context.
};

/** A share is kept for each role, and one for all roles, which serves a thread of a new role. */
static ALWAYS_INLINE uint64_t share_key(struct context context, bool by_role)
{
	return hash_mix(hash_mix(context.calls, context.target), by_role ? context.role : 1) | 1;
}

/** The two slots that may hold a key. */
static ALWAYS_INLINE struct share *share_pair(struct experiment_shm *experiments, uint64_t key)
{
	return &experiments->shares[WITHIN(key >> 9, SHARES_MAX / 2) * 2];
}

static ALWAYS_INLINE struct share *share_with_key(struct experiment_shm *experiments, uint64_t key)
{
	struct share *pair = share_pair(experiments, key);
	return pair[0].key == key ? pair : pair[1].key == key ? pair + 1 : NULL;
}

/** NULL if no sample has been taken in the context. */
static ALWAYS_INLINE const struct share *share_find(struct experiment_shm *experiments,
						    struct context context)
{
	const struct share *share = share_with_key(experiments, share_key(context, true));
	return share ? share : share_with_key(experiments, share_key(context, false));
}

/** The delay that a thread earns by running in the context, as a fraction of WHOLE. */
static ALWAYS_INLINE uint32_t share_rate(struct experiment_shm *experiments, struct context context,
					 uint32_t speedup)
{
	const struct share *share = speedup ? share_find(experiments, context) : NULL;
	uint64_t part = share ? (share->share + 128ull) >> 8 : 0;
	return (uint32_t)(LESSER(part, WHOLE) * speedup >> WHOLE_BITS);
}

/**
 * Whether a sample in the context should also correct what was earned, where samples come every
 * `spacing_ns`. With fewer than about three in each run through it, that would be mostly noise.
 */
static ALWAYS_INLINE bool share_needs_correction(struct experiment_shm *experiments,
						 struct context context, uint32_t spacing_ns)
{
	const struct share *share = share_find(experiments, context);
	return !share || share->age_ns > spacing_ns + spacing_ns / 2ull;
}

static ALWAYS_INLINE uint32_t share_blend(uint64_t mean, uint64_t value, uint64_t part,
					  uint64_t whole)
{
	return (uint32_t)((mean * (whole - part) + value * part + whole / 2) / whole);
}

/** Threads race here, and at worst lose a sample. */
static ALWAYS_INLINE void share_update(struct experiment_shm *experiments, uint64_t key,
				       struct share_sample sample)
{
	struct share *share = share_with_key(experiments, key);
	if (!share) {
		// The less used of the two goes. The other one ages, or a context that runs no more
		// would keep its slot for good, while two that do run kept evicting each other.
		struct share *pair = share_pair(experiments, key);
		struct share *kept = pair[0].samples > pair[1].samples ? pair : pair + 1;
		share = kept == pair ? pair + 1 : pair;
		*share = (struct share){ .key = key };
		kept->samples /= 2;
	}
	uint64_t weight = LESSER(sample.weight_ns, SHARE_NS_MAX);
	uint64_t age = (uint64_t)GREATER(0, LESSER(sample.age_ns, SHARE_NS_MAX));
	uint64_t samples = LESSER(share->samples, SHARE_MEMORY - 1);
	uint64_t whole = samples * share->weight_ns + weight;
	share->share = share_blend(share->share, sample.hit ? WHOLE << 8 : 0, weight, whole);
	share->age_ns = share_blend(share->age_ns, age, weight, whole);
	share->weight_ns = share_blend(share->weight_ns, weight, 1, samples + 1);
	share->samples = (uint32_t)samples + 1;
}

static ALWAYS_INLINE void share_learn(struct experiment_shm *experiments, struct context context,
				      struct share_sample sample)
{
	if (!sample.weight_ns)
		return;
	share_update(experiments, share_key(context, true), sample);
	share_update(experiments, share_key(context, false), sample);
}

#endif
