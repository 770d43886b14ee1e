#include "causal/displacement.h"

#include <math.h>

// Shares of an experiment's time for which other programs had its threads' cores. Up to the first,
// at most that share of the speedup's effect is hidden. From the second on, all of it may be.
#define DISPLACED_HIDES_ITSELF 0.5
#define DISPLACED_HIDES_ALL 0.6
// An idle machine shows a little too, and the robust mean withstands a few spoilt experiments.
#define SPOILT_HARMLESS 0.08

/** How much of its speedup's effect an experiment may have missed. */
static double harm_of(double share)
{
	double beyond =
		(share - DISPLACED_HIDES_ITSELF) / (DISPLACED_HIDES_ALL - DISPLACED_HIDES_ITSELF);
	return fmax(share + (1 - share) * fmax(0, fmin(beyond, 1)), 0);
}

double displacement_widen(struct gain *gain, const struct causal_profile *profile,
			  const struct causal_span *span)
{
	const struct causal_target *target = &profile->targets.items[span->target];
	double count = 0, spoilt = 0, shares = 0;
	for (size_t i = span->first; i < span->end; i++) {
		const struct experiment *experiment =
			&profile->experiments.items[target->experiments.items[i]];
		if (fabs(experiment->speedup - gain->speedup) >= 1e-6)
			continue;
		double real_ns = fmax(experiment->duration_ns + experiment->delay_ns, 1);
		double share = fmin(experiment->displaced_ns / real_ns, 1);
		double harm = harm_of(share);
		count++;
		spoilt += harm;
		shares += harm * share;
	}
	if (spoilt <= SPOILT_HARMLESS * count)
		return 0;
	// A speedup gains about its own size at most, but a loss has no such bound.
	double hidden = spoilt / count * gain->speedup * fmax(1 - gain->value, 1);
	gain->margin = hypot(gain->margin, hidden);
	return shares / spoilt;
}
