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

/** Starts zeroed. */
struct thinning {
	uint32_t shift; // One in 2 to this power is kept.
	int64_t changed_at;
	uint64_t seen, group_kept; // Which of the present group is kept.
};

/** How many samples the next one stands for; 0 if it is to be left out. */
static inline uint32_t thinning_weight(struct thinning *thinning)
{
	uint32_t group = 1u << thinning->shift, number = thinning->seen++ % group;
	if (!number)
		thinning->group_kept = hash_mix(hash_mix(thinning->seen, 1), 2) % group;
	return number == thinning->group_kept ? group : 0;
}

/** After each visit to the rings. */
static inline void thinning_review(struct thinning *thinning, bool is_behind, int64_t now)
{
	if (is_behind && thinning->shift < THINNING_SHIFT_MAX)
		thinning->shift++;
	else if (!is_behind && thinning->shift && now - thinning->changed_at >= THINNING_HOLD_NS)
		thinning->shift--;
	else if (!is_behind)
		return;
	thinning->changed_at = now;
	thinning->seen += -thinning->seen % (1u << THINNING_SHIFT_MAX);
}

#endif
