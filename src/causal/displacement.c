#include "causal/displacement.h"

#include <math.h>

// Shares of an experiment's time. The engines allow for one busy program beside them, which on two
// cores takes up to a third. From the second share on, the speedup's whole effect may be hidden.
#define DISPLACED_HARMLESS 0.4
#define DISPLACED_HIDES_ALL 0.6
// The robust mean of the experiments withstands this share of spoilt ones.
#define SPOILT_HARMLESS 0.1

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
		double harm =
			(share - DISPLACED_HARMLESS) / (DISPLACED_HIDES_ALL - DISPLACED_HARMLESS);
		harm = fmax(0, fmin(harm, 1));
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
