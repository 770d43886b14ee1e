/* Has one zone's time changed, or is the difference noise? docs/comparing.md gives the method. */
#ifndef LEVER_UTIL_CHANGE_H
#define LEVER_UTIL_CHANGE_H

#include "util/histogram.h"
#include "util/memory.h"
#include "util/statistics.h"

/** A zone in one run. */
struct measure {
	double total_ns;
	double typical_ns; // Its count times its median duration, which a few stalls do not move.
};

/** A zone on one side of a comparison. Starts zeroed. */
struct observed {
	VECTOR(struct measure) runs; // Only those that it occurs in.
	double total_ns, self_ns, count; // Summed over them.
	struct histogram durations; // Of the first.
	bool sampled; // Its calls are samples.
};

enum verdict { VERDICT_WORSE, VERDICT_BETTER, VERDICT_ADDED, VERDICT_REMOVED, VERDICT_NOISE };
extern const char *const verdict_names[];

enum noise_source { NOISE_UNKNOWN, NOISE_BETWEEN_RUNS, NOISE_WITHIN_RUN };

struct change {
	enum verdict verdict;
	enum noise_source noise;
	bool by_median; // The interval is that of the typical time, as the total's settled nothing.
	struct interval interval; // As a fraction of the baseline; not finite if there is none.
};

/**
 * `sides` and `runs` are the baseline's, then the current one's. It is a change if its whole
 * interval is beyond the fraction `threshold`. Noise passes for one with a chance of at most
 * `alpha`.
 */
struct change change_judge(const struct observed sides[2], const size_t runs[2], double alpha,
			   double threshold);

#endif
