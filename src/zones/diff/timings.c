#include "zones/diff/timings.h"

#include "util/nomalloc/sys.h"

#include <math.h>

// Once one time has changed, the other gets this many times the rounds in which to become clear.
#define GRACE 1.5
// One round in this many is set aside at each end, since a shared machine stalls some runs.
#define TRIM_ONE_IN 5

const char *const side_names[SIDES] = { "baseline", "current" };

/** A round's times, as logarithms. */
struct pair {
	double baseline, difference;
};

static int by_difference(const void *left, const void *right)
{
	return COMPARE(((const struct pair *)left)->difference,
		       ((const struct pair *)right)->difference);
}

enum side timings_choose_first(const struct timings *timings, bool coin)
{
	if (timings->rounds.count % 2)
		return side_after(VECTOR_LAST(&timings->rounds).first);
	return coin ? SIDE_BASELINE : SIDE_CURRENT;
}

/** Tukey and McLaughlin's trimmed t, on the rounds' log ratios, with a sequential critical value.
 */
struct program_change timings_judge(const struct timings *timings, enum program_time time,
				    double threshold)
{
	size_t count = timings->rounds.count;
	AUTO_FREE struct pair *pairs = allocate(count, sizeof(*pairs));
	for (size_t i = 0; i < count; i++) {
		const int64_t *ns = timings->rounds.items[i].ns[time];
		pairs[i].baseline = log((double)GREATER(ns[SIDE_BASELINE], 1));
		pairs[i].difference = log((double)GREATER(ns[SIDE_CURRENT], 1)) - pairs[i].baseline;
	}
	qsort(pairs, count, sizeof(*pairs), by_difference);

	size_t trimmed = count < ROUNDS_MIN ? 0 : (count - 2) / TRIM_ONE_IN;
	double kept = (double)(count - 2 * trimmed), baseline = 0, difference = 0;
	AUTO_FREE double *winsorized = allocate(count, sizeof(*winsorized));
	for (size_t i = 0; i < count; i++) {
		size_t nearest_kept = LESSER(GREATER(i, trimmed), count - 1 - trimmed);
		winsorized[i] = pairs[nearest_kept].difference;
		baseline += i == nearest_kept ? pairs[i].baseline / kept : 0;
		difference += i == nearest_kept ? pairs[i].difference / kept : 0;
	}
	double squares = sample_of(winsorized, count).variance * ((double)count - 1);
	double margin = sequential_critical(PROGRAM_ALPHA / PROGRAM_TIMES, kept) *
			sqrt(squares / (kept * (kept - 1)));

	struct program_change change = { .ns = { exp(baseline), exp(baseline + difference) },
					 .interval = NO_INTERVAL };
	if (isfinite(margin))
		change.interval =
			(struct interval){ expm1(difference - margin), expm1(difference + margin) };
	change.verdict = change_verdict(change.interval, threshold);
	return change;
}

static bool is_clear(const struct program_change *change, double small, double gate)
{
	struct interval interval = change->interval;
	bool straddles_gate =
		interval.low < gate && interval.high > gate && interval.high - interval.low > small;
	return !straddles_gate && (change->verdict != VERDICT_NOISE ||
				   (interval.low > -small && interval.high < small));
}

bool timings_are_clear(struct timings *timings, double threshold, double gate)
{
	size_t count = timings->rounds.count;
	// Each look sorts the rounds, so with very many it is taken less often.
	if (count < ROUNDS_MIN || count % (2 * (1 + count / 200)))
		return false;
	double small = THRESHOLDS_TO_SETTLE * threshold;
	struct program_change wall = timings_judge(timings, PROGRAM_WALL, threshold);
	struct program_change cpu = timings_judge(timings, PROGRAM_CPU, threshold);
	// A program that only waits has a CPU time that is all noise, and matters to no one.
	bool cpu_matters =
		fmax(cpu.ns[SIDE_BASELINE], cpu.ns[SIDE_CURRENT]) > small * wall.ns[SIDE_BASELINE];
	bool wall_is_clear = is_clear(&wall, small, gate),
	     cpu_is_clear = is_clear(&cpu, small, gate);
	if (wall_is_clear && (cpu_is_clear || !cpu_matters))
		return true;

	bool has_changed = (wall_is_clear && wall.verdict != VERDICT_NOISE) ||
			   (cpu_is_clear && cpu_matters && cpu.verdict != VERDICT_NOISE);
	if (has_changed && !timings->changed_at)
		timings->changed_at = count;
	return has_changed && (double)count >= GRACE * (double)timings->changed_at;
}
