/*
 * Among hundreds of busy threads, the tool's own get too small a share of the cores to take every
 * sample. Rather than let the rings overflow, which would lose other records too, it then keeps one
 * sample in a few at random, and gives that the weight of them all.
 */
#ifndef LEVER_PROFILE_OUTSIDE_THINNING_H
#define LEVER_PROFILE_OUTSIDE_THINNING_H

#include "runtime/shm/portable.h"

#define THINNING_SHIFT_MAX 5
#define THINNING_HOLD_NS NS_PER_S

struct thinning {
	uint32_t shift; // One in 2 to this power is kept.
	uint64_t seen, group_kept; // Which of the present group is kept.
};

static inline struct thinning thinning_begin(uint32_t shift, int64_t seed)
{
	return (struct thinning){ .shift = shift, .seen = (uint64_t)seed << THINNING_SHIFT_MAX };
}

/** How many samples the next one stands for; 0 if it is to be left out. */
static inline uint32_t thinning_weight(struct thinning *thinning)
{
	uint32_t group = 1u << thinning->shift, number = thinning->seen++ % group;
	if (!number)
		thinning->group_kept = hash_mix(hash_mix(thinning->seen, 1), 2) % group;
	return number == thinning->group_kept ? group : 0;
}

/** The shift to use after a visit to the rings. */
static inline uint32_t thinning_review(uint32_t shift, bool is_behind, int64_t now,
				       int64_t *changed_at)
{
	if (!is_behind && (!shift || now - *changed_at < THINNING_HOLD_NS))
		return shift;
	*changed_at = now;
	return is_behind ? shift + (shift < THINNING_SHIFT_MAX) : shift - 1;
}

#endif
