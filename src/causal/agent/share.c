#include "causal/agent/share.h"

#include "profile/agent/stack.h"

#define MEMORY_SAMPLES 64
#define AGE_MAX_NS (NS_PER_S / 10)

static uint64_t key_of(struct context context, bool by_role)
{
	return hash_mix(hash_mix(context.calls, context.target), by_role ? context.role : 1) | 1;
}

/** Each key may be in either of two slots. If it is in neither, the less used one. */
static uint32_t slot_of(const struct experiment_shm *experiments, uint64_t key)
{
	uint32_t a = (key >> 8) % SHARES_MAX, b = a ^ 1;
	if (experiments->shares[a].key == key || experiments->shares[b].key == key)
		return experiments->shares[a].key == key ? a : b;
	return experiments->shares[a].samples <= experiments->shares[b].samples ? a : b;
}

static const struct share *find(const struct experiment_shm *experiments, struct context context)
{
	for (int by_role = 1; by_role >= 0; by_role--) {
		uint64_t key = key_of(context, by_role);
		const struct share *share = &experiments->shares[slot_of(experiments, key)];
		if (share->key == key)
			return share;
	}
	return NULL;
}

uint32_t lvr_share_of(const struct experiment_shm *experiments, struct context context)
{
	const struct share *share = find(experiments, context);
	return share ? LESSER((share->share + 128) >> 8, WHOLE) : 0;
}

static uint32_t blend(uint32_t mean, int64_t value, int64_t part, int64_t whole)
{
	return (uint32_t)(mean + (value - mean) * part / whole);
}

/** Threads race here, and at worst lose a sample. */
static void teach(struct experiment_shm *experiments, uint64_t key, bool hit, int64_t weight_ns,
		  int64_t age_ns)
{
	struct share *share = &experiments->shares[slot_of(experiments, key)];
	if (share->key != key) {
		*share = (struct share){ .key = key };
		experiments->shares[slot_of(experiments, key) ^ 1].samples /= 2;
	}
	int64_t samples = LESSER(share->samples, MEMORY_SAMPLES - 1);
	int64_t whole = samples * share->weight_ns + weight_ns;
	share->share = blend(share->share, hit ? WHOLE << 8 : 0, weight_ns, whole);
	share->age_ns = blend(share->age_ns, LESSER(age_ns, AGE_MAX_NS), weight_ns, whole);
	share->weight_ns = blend(share->weight_ns, weight_ns, 1, samples + 1);
	share->samples = (uint32_t)samples + 1;
}

bool lvr_share_learn(struct experiment_shm *experiments, struct context context, bool hit,
		     uint32_t weight_ns, int64_t age_ns)
{
	// With fewer than about three samples in each stretch, corrections would be mostly noise.
	const struct share *known = find(experiments, context);
	bool corrects = !known || known->age_ns > weight_ns + weight_ns / 2ull;
	int64_t weight = LESSER(weight_ns, AGE_MAX_NS);
	teach(experiments, key_of(context, true), hit, weight, age_ns);
	teach(experiments, key_of(context, false), hit, weight, age_ns);
	return corrects;
}
