#include "util/change.h"

#include <math.h>

#define SAMPLES_TO_TELL 12 // With fewer, the other side may have had none by chance.
#define NO_INTERVAL ((struct interval){ NAN, NAN })

const char *const verdict_names[] = { "worse", "better", "added", "removed", "noise" };

static struct interval relative_difference(struct sample a, struct sample b, double alpha)
{
	struct interval found;
	if (!sample_difference(a, b, alpha, &found))
		return NO_INTERVAL;
	// A baseline of 0 makes it infinite, which still tells the sign.
	return (struct interval){ fmax(found.low ? found.low / a.mean : 0, -1),
				  found.high ? found.high / a.mean : 0 };
}

static struct interval between_runs(const struct observed sides[2], const size_t runs[2],
				    double alpha, bool typical)
{
	struct sample samples[2];
	for (int side = 0; side < 2; side++) {
		AUTO_FREE double *values = allocate(runs[side], sizeof(*values));
		for (size_t i = 0; i < sides[side].runs.count; i++) {
			const struct measure *measure = &sides[side].runs.items[i];
			values[i] = typical ? measure->typical_ns : measure->total_ns;
		}
		samples[side] = sample_of(values, runs[side]);
	}
	return relative_difference(samples[0], samples[1], alpha);
}

/** Each call is one measurement of what the total would be if all calls were like it. */
static struct interval total_within_run(const struct observed sides[2], double alpha)
{
	struct sample samples[2];
	for (int side = 0; side < 2; side++) {
		const struct histogram *durations = &sides[side].durations;
		samples[side] = (struct sample){
			.mean = sides[side].total_ns,
			// How many samples a function gets is luck too.
			.variance =
				pow(sides[side].total_ns, 2) *
				(sides[side].sampled ? 1 : pow(histogram_variation(durations), 2)),
			.count = fmax(sides[side].sampled ? sides[side].count :
							    (double)durations->count,
				      1),
		};
	}
	return relative_difference(samples[0], samples[1], alpha);
}

/** From the ranks that each true median lies between, whatever the distribution (Hoeffding). */
static struct interval typical_within_run(const struct observed sides[2], double alpha)
{
	struct interval bounds[2];
	for (int side = 0; side < 2; side++) {
		const struct histogram *durations = &sides[side].durations;
		double count = (double)durations->count;
		double rank = floor(count / 2 - sqrt(count / 2 * log(4 / alpha))) + 1;
		if (rank < 1 || !durations->count)
			return NO_INTERVAL;
		double blur = durations->buckets ? 1 + 1.0 / 128 : 1;
		bounds[side].low = (double)histogram_at_rank(durations, (uint64_t)rank) / blur;
		bounds[side].high = (double)histogram_at_rank(durations, durations->count + 1 -
										 (uint64_t)rank) *
				    blur;
	}
	double calls = sides[1].count / sides[0].count;
	return (struct interval){ calls * bounds[1].low / bounds[0].high - 1,
				  calls * bounds[1].high / bounds[0].low - 1 };
}

static enum verdict verdict_of(struct interval interval, double threshold)
{
	return interval.low > threshold	  ? VERDICT_WORSE :
	       interval.high < -threshold ? VERDICT_BETTER :
					    VERDICT_NOISE;
}

/** A zone that only some runs have may just not have come up on the other side. */
static struct change judge_one_sided(const struct observed sides[2], const size_t runs[2],
				     double alpha)
{
	int side = sides[0].runs.count ? 0 : 1;
	struct change change = { .verdict = side ? VERDICT_ADDED : VERDICT_REMOVED,
				 .interval = NO_INTERVAL };
	if (sides[side].sampled && sides[side].count < SAMPLES_TO_TELL) {
		change.verdict = VERDICT_NOISE;
	} else if (sides[side].runs.count < runs[side]) {
		change.noise = NOISE_BETWEEN_RUNS;
		if (verdict_of(between_runs(sides, runs, alpha, false), 0) == VERDICT_NOISE)
			change.verdict = VERDICT_NOISE;
	}
	return change;
}

struct change change_judge(const struct observed sides[2], const size_t runs[2], double alpha,
			   double threshold)
{
	if (!sides[0].runs.count || !sides[1].runs.count)
		return judge_one_sided(sides, runs, alpha);

	// Two tests share the chance of a false alarm.
	bool repeated = runs[0] > 1 || runs[1] > 1;
	struct change change = {
		.noise = repeated ? NOISE_BETWEEN_RUNS : NOISE_WITHIN_RUN,
		.interval = repeated ? between_runs(sides, runs, alpha / 2, false) :
				       total_within_run(sides, alpha / 2),
	};
	change.verdict = verdict_of(change.interval, threshold);
	if (isnan(change.interval.high))
		change.noise = NOISE_UNKNOWN;
	if (change.verdict != VERDICT_NOISE || change.noise == NOISE_UNKNOWN || sides[0].sampled)
		return change;

	// A few stalls can hide a change from the total. It must still have gone the same way.
	struct interval typical = repeated ? between_runs(sides, runs, alpha / 2, true) :
					     typical_within_run(sides, alpha / 2);
	double estimate =
		sides[1].total_ns / (double)runs[1] / (sides[0].total_ns / (double)runs[0]) - 1;
	enum verdict verdict = verdict_of(typical, threshold);
	if (verdict != VERDICT_NOISE &&
	    verdict == verdict_of((struct interval){ estimate, estimate }, threshold))
		change = (struct change){ verdict, change.noise, true, typical };
	return change;
}
