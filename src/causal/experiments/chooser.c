#include "causal/experiments/chooser.h"

#include <math.h>

#define NOISE_GUESS 0.04 // Of one experiment, until some have been repeated.
#define NOISE_MIN 0.005
#define GUESS_WEIGHT 2
#define CURVE_WEIGHT 0.3 // The other speedups only give the shape.

const double chooser_speedups[SPEEDUPS] = { RANKING_SPEEDUP, 0.75, 0.25, 0.9 };

/** A normal distribution for a gain, and how much narrower one more experiment would make it. */
struct belief {
	double mean, deviation, narrowing;
};

static double pooled_noise(const struct contender *contenders, size_t count)
{
	double squares = GUESS_WEIGHT * NOISE_GUESS * NOISE_GUESS, freedom = GUESS_WEIGHT;
	for (size_t i = 0; i < count; i++) {
		const struct gain *gain = &contenders[i].gains[0];
		if (isfinite(gain->noise)) {
			squares +=
				pow(gain->noise, 2) * gain->experiments * (gain->experiments - 1);
			freedom += gain->experiments - 1;
		}
	}
	return sqrt(squares / freedom);
}

static struct belief believe(const struct contender *contender, size_t speedup, double usual_noise)
{
	const struct gain *gain = &contender->gains[speedup];
	double most = contender->reach * chooser_speedups[speedup];
	double known = isfinite(gain->value) ? gain->experiments : 0;
	double own = isfinite(gain->noise) ? pow(gain->noise, 2) * known * (known - 1) : 0;
	double variance =
		(own + GUESS_WEIGHT * pow(usual_noise, 2)) / (fmax(known - 1, 0) + GUESS_WEIGHT);
	variance = fmax(variance, NOISE_MIN * NOISE_MIN);

	// Before any experiment, it may be anything from flat to linear.
	double prior = 4 / fmax(most * most, 1e-8);
	double precision = prior + fmax(contender->tried[speedup], known) / variance;
	return (struct belief){
		.mean = (prior * most / 2 + (known ? gain->value * known / variance : 0)) /
			(prior + known / variance),
		.deviation = 1 / sqrt(precision),
		.narrowing = 1 / sqrt(precision) - 1 / sqrt(precision + 1 / variance),
	};
}

/** The chance that two of them are in the wrong order. */
static double confusion(struct belief a, struct belief b)
{
	return erfc(fabs(a.mean - b.mean) / hypot(a.deviation, b.deviation) / M_SQRT2) / 2;
}

bool chooser_pick(const struct contender *contenders, size_t count, size_t speedups,
		  struct choice *ret)
{
	double noise = pooled_noise(contenders, count), top = 0.01, best = -1;
	AUTO_FREE struct belief *ranked = allocate(count, sizeof(*ranked));
	for (size_t i = 0; i < count; i++) {
		ranked[i] = believe(&contenders[i], 0, noise);
		top = fmax(top, fabs(ranked[i].mean));
	}

	for (size_t i = 0; i < count; i++) {
		if (!contenders[i].eligible)
			continue;
		double confused = 0;
		for (size_t j = 0; j < count; j++)
			confused = fmax(confused, i == j ? 0 : confusion(ranked[i], ranked[j]));
		// The order among those that cannot lead matters less.
		double stake =
			fmin(fmax((fabs(ranked[i].mean) + 2 * ranked[i].deviation) / top, 0.25), 1);
		for (size_t speedup = 0; speedup < speedups; speedup++) {
			double worth = believe(&contenders[i], speedup, noise).narrowing * stake *
				       (speedup ? CURVE_WEIGHT : 1 + 4 * confused);
			// A curve starts at the ranking speedup.
			if (speedup && contenders[i].tried[0] < 2)
				continue;
			// A single experiment gives no interval.
			if (contenders[i].tried[speedup] == 1)
				worth *= 4;
			if (worth > best) {
				best = worth;
				*ret = (struct choice){ i, speedup };
			}
		}
	}
	return best >= 0;
}
