/*
 * Which targets are distinct fixes. A line, its function and that function's callers are all the
 * same time, and a user can save it only once.
 */
#include "causal/replay/study.h"

#include <math.h>

#define CONTAINED 0.9 // Of a target's time: so much in another makes it part of that.
#define MOST_OF_THE_GAIN 0.7
#define MOSTLY_CALLS \
	0.5 // Of a target's time: so much in functions of note makes it only their caller.
#define OVERLAPS 0.3 // Of the smaller of two targets.

static bool is_code(const struct standing *standing)
{
	return standing->curve->target && standing->curve->target->kind != REPLAY_LOCK;
}

static double shared_ns(const struct model *model, const struct standing *a,
			const struct standing *b)
{
	return is_code(a) && is_code(b) ? contexts_shared_ns(model, a->curve->target->contexts,
							     b->curve->target->contexts) :
					  0;
}

/** Recursion and cut stacks can make a caller seem deeper than a function that calls no other. */
static bool may_be_within(const struct replay_target *part, const struct replay_target *target)
{
	bool is_leaf = target->leaf_ns >= CONTAINED * target->ns;
	if (part->kind != REPLAY_FUNCTION)
		return part->depth > target->depth;
	return !is_leaf && (part->depth > target->depth || (target->kind == REPLAY_FUNCTION &&
							    part->leaf_ns >= CONTAINED * part->ns));
}

/** Whether a more specific target has most of its gain. */
static bool has_better_place(const struct model *model, const struct standing *standings,
			     size_t count, const struct standing *outer)
{
	const struct replay_target *target = outer->curve->target;
	for (const struct standing *inner = standings; inner < standings + count; inner++) {
		const struct replay_target *part = inner->curve->target;
		if (!is_code(inner) || !may_be_within(part, target))
			continue;
		bool keeps_most =
			outer->estimate.gain >= GAIN_OF_NOTE ?
				inner->estimate.gain >= MOST_OF_THE_GAIN * outer->estimate.gain :
				part->ns >= MOST_OF_THE_GAIN * target->ns;
		if (keeps_most && shared_ns(model, inner, outer) >= CONTAINED * part->ns)
			return true;
	}
	return false;
}

static bool only_calls_others(const struct model *model, const struct standing *standings,
			      size_t count, const struct standing *outer)
{
	const struct replay_target *target = outer->curve->target;
	AUTO_FREE uint64_t *called = allocate(context_words(model), sizeof(*called));
	for (const struct standing *inner = standings; inner < standings + count; inner++) {
		const struct replay_target *part = inner->curve->target;
		if (!is_code(inner) || part->kind != REPLAY_FUNCTION || part->is_helper ||
		    !may_be_within(part, target))
			continue;
		for (size_t i = 0; i < context_words(model); i++)
			called[i] |= part->contexts[i];
	}
	return contexts_shared_ns(model, called, target->contexts) >= MOSTLY_CALLS * target->ns;
}

/** Of the distinct fixes, the one that shares most with it, if that is much. */
static const struct replay_curve *find_fix(const struct model *model,
					   const struct standing *standings, size_t count,
					   const struct standing *standing)
{
	const struct replay_curve *fix = NULL;
	double most_ns = 0;
	for (const struct standing *other = standings; other < standings + count; other++) {
		double ns = other->is_distinct ? shared_ns(model, other, standing) : 0;
		if (ns > most_ns &&
		    ns >= OVERLAPS * fmin(other->curve->target->ns, standing->curve->target->ns)) {
			fix = other->curve;
			most_ns = ns;
		}
	}
	return fix;
}

static double merit_of(const struct standing *standing)
{
	// Gains that differ only by rounding are equal.
	return isnan(standing->estimate.gain) ? -INFINITY : round(standing->estimate.gain * 1e6);
}

static int by_standing(const void *left, const void *right)
{
	const struct standing *a = left, *b = right;
	if (a->is_distinct != b->is_distinct)
		return COMPARE(b->is_distinct, a->is_distinct);
	return merit_of(a) != merit_of(b) ? COMPARE(merit_of(b), merit_of(a)) :
					    COMPARE(a->curve, b->curve);
}

struct standing *replay_study_rank(const struct replay_study *study, size_t metric)
{
	const struct model *model = &study->model;
	size_t count = study->curves.count;
	struct standing *standings = allocate(count + 1, sizeof(*standings));
	bool are_chosen = study->options->choice_count || study->options->cores;
	for (size_t i = 0; i < count; i++) {
		const struct replay_curve *curve = &study->curves.items[i];
		standings[i] = (struct standing){ .curve = curve,
						  .estimate = curve_estimate(study, curve,
									     curve->ranked, metric),
						  .is_distinct = are_chosen };
	}
	if (are_chosen)
		return standings;
	qsort(standings, count, sizeof(*standings), by_standing);
	for (struct standing *standing = standings; standing < standings + count; standing++) {
		standing->is_distinct = !is_code(standing) ||
					(!has_better_place(model, standings, count, standing) &&
					 !only_calls_others(model, standings, count, standing) &&
					 !find_fix(model, standings, count, standing));
	}
	for (struct standing *standing = standings; standing < standings + count; standing++)
		standing->fix =
			standing->is_distinct ? NULL : find_fix(model, standings, count, standing);
	qsort(standings, count, sizeof(*standings), by_standing);
	return standings;
}
