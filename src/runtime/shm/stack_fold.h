/*
 * Fits a stack of any depth into a fixed number of places. One that fits is kept as it is. Of one
 * that does not, each place is kept once, so recursion hides no caller. If that is still too many,
 * both ends are kept. PLACE_GAP stands where the first repeat, or the middle, was left out.
 */
#ifndef LEVER_RUNTIME_SHM_STACK_FOLD_H
#define LEVER_RUNTIME_SHM_STACK_FOLD_H

#include "runtime/shm/sampler_shm.h"

struct stack_fold {
	uint32_t *places; // Innermost first.
	uint32_t capacity; // At least 4.
	uint32_t depth;
	uint32_t flags; // SAMPLE_FOLDED and SAMPLE_GAP.
	bool drops_repeats;
};

static inline bool places_include(const uint32_t *places, size_t count, uint32_t place)
{
	// From the end, where a recursion's places are.
	while (count && places[count - 1] != place)
		count--;
	return count;
}

static inline void stack_fold_add_once(struct stack_fold *fold, uint32_t place)
{
	if (places_include(fold->places, fold->depth, place)) {
		if (fold->flags & SAMPLE_FOLDED)
			return;
		fold->flags |= SAMPLE_FOLDED;
		place = PLACE_GAP;
	}
	if (fold->depth == fold->capacity) {
		uint32_t middle = fold->capacity / 2;
		fold->places[middle] = PLACE_GAP;
		for (uint32_t i = middle + 2; i < fold->depth; i++)
			fold->places[i - 1] = fold->places[i];
		fold->depth--;
		fold->flags |= SAMPLE_GAP;
	}
	fold->places[fold->depth++] = place;
}

/** Add the next frame outwards. */
static inline void stack_fold_add(struct stack_fold *fold, uint32_t place)
{
	if (!fold->drops_repeats && fold->depth == fold->capacity) {
		fold->drops_repeats = true;
		fold->depth = 0;
		for (uint32_t i = 0; i < fold->capacity; i++)
			stack_fold_add_once(fold, fold->places[i]);
	}
	if (fold->drops_repeats)
		stack_fold_add_once(fold, place);
	else
		fold->places[fold->depth++] = place;
}

#endif
