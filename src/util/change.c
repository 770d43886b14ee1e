#include "util/change.h"

#include <math.h>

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

static struct sample sample_of_runs(const struct observed *observed, size_t runs, bool typical)
{
	AUTO_FREE double *values = allocate(runs, sizeof(*values));
	for (size_t i = 0; i < observed->runs.count; i++)
		values[i] = typical ? observed->runs.items[i].typical_ns :
				      observed->runs.items[i].total_ns;
	return sample_of(values, runs);
}

double change_spread(const struct observed sides[2], const size_t runs[2])
{
	double spread = INFINITY;
	for (int side = 0; side < 2; side++) {
		struct sample sample = sample_of_runs(&sides[side], runs[side], false);
		if (runs[side] > 1 && sample.mean > 0)
			spread = fmin(spread, sqrt(sample.variance) / sample.mean);
	}
	return spread;
}

static struct interval between_runs(const struct observed sides[2], const size_t runs[2],
				    double alpha, bool typical)
{
	double sample_ns =
		(sides[0].total_ns + sides[1].total_ns) / fmax(sides[0].count + sides[1].count, 1);
	struct sample samples[2];
	for (int side = 0; side < 2; side++)
		samples[side] = sample_of_runs(&sides[side], runs[side], typical);
	// Runs may agree on a count of samples by luck, but it varies at least as Poisson's does.
	for (int side = 0; side < 2 && sides[0].sampled; side++) {
		double mean = runs[!side] > 1 ? samples[side].mean :
						fmax(samples[0].mean, samples[1].mean);
		samples[side].variance =
			fmax(samples[side].variance, sample_ns * fmax(mean, sample_ns));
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

enum verdict change_verdict(struct interval interval, double threshold)
{
	return interval.low > threshold	  ? VERDICT_WORSE :
	       interval.high < -threshold ? VERDICT_BETTER :
					    VERDICT_NOISE;
}

/** The machine's speed is one more independent error; its load is a bias of known direction. */
struct interval change_widen(struct interval interval, double change, struct drift drift)
{
	double centre = log1p(change);
	if (!isfinite(centre) || (drift.speed == 0 && drift.load == 0))
		return interval;
	double below = hypot(centre - log1p(interval.low), drift.speed) + fmax(drift.load, 0);
	double above = hypot(log1p(interval.high) - centre, drift.speed) + fmax(-drift.load, 0);
	return (struct interval){ expm1(centre - below), expm1(centre + above) };
}

static struct interval widen_from_middle(struct interval interval, struct drift drift)
{
	return change_widen(interval, (interval.low + interval.high) / 2, drift);
}

/** What only one side has may just not have come up on the other. */
static struct change judge_one_sided(const struct observed sides[2], const size_t runs[2],
				     struct change_test test)
{
	int side = sides[0].runs.count ? 0 : 1;
	struct change change = { .verdict = side ? VERDICT_ADDED : VERDICT_REMOVED,
				 .interval = NO_INTERVAL };
	// With no change, this is the chance for each sample to fall on that side.
	double exposure = (double)runs[side] * exp(test.drift.speed);
	double chance = exposure / (exposure + (double)runs[!side]);
	if (sides[side].sampled && 2 * pow(chance, sides[side].count) > test.alpha) {
		change.verdict = VERDICT_NOISE;
	} else if (sides[side].runs.count < runs[side]) {
		change.noise = NOISE_BETWEEN_RUNS;
		if (change_verdict(between_runs(sides, runs, test.alpha, false), 0) ==
		    VERDICT_NOISE)
			change.verdict = VERDICT_NOISE;
	}
	return change;
}

struct change change_judge(const struct observed sides[2], const size_t runs[2],
			   struct change_test test)
{
	if (!sides[0].runs.count || !sides[1].runs.count)
		return judge_one_sided(sides, runs, test);

	// Where calls have durations there are two tests, which share the chance of a false alarm.
	bool repeated = runs[0] > 1 || runs[1] > 1;
	bool has_calls = sides[0].durations.count || sides[1].durations.count;
	double alpha = has_calls ? test.alpha / 2 : test.alpha;
	double estimate =
		sides[1].total_ns / (double)runs[1] / (sides[0].total_ns / (double)runs[0]) - 1;
	struct interval total =
		repeated ? between_runs(sides, runs, alpha, false) : total_within_run(sides, alpha);
	struct change change = { .noise = repeated ? NOISE_BETWEEN_RUNS : NOISE_WITHIN_RUN,
				 .interval = change_widen(total, estimate, test.drift) };
	change.verdict = change_verdict(change.interval, test.threshold);
	if (isnan(change.interval.high))
		change.noise = NOISE_UNKNOWN;
	if (change.verdict != VERDICT_NOISE || change.noise == NOISE_UNKNOWN || !has_calls)
		return change;

	// A few stalls can hide a change from the total. It must still have gone the same way.
	struct interval typical =
		widen_from_middle(repeated ? between_runs(sides, runs, alpha, true) :
					     typical_within_run(sides, alpha),
				  test.typical_drift);
	enum verdict verdict = change_verdict(typical, test.threshold);
	if (verdict != VERDICT_NOISE &&
	    verdict == change_verdict((struct interval){ estimate, estimate }, test.threshold))
		change = (struct change){ verdict, change.noise, true, typical };
	return change;
}
