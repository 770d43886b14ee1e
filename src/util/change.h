/* Has the time of one zone, function or wait changed, or is the difference noise? docs/comparing.md
 * gives the method. */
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

#define NO_INTERVAL ((struct interval){ NAN, NAN })

enum verdict { VERDICT_WORSE, VERDICT_BETTER, VERDICT_ADDED, VERDICT_REMOVED, VERDICT_NOISE };
extern const char *const verdict_names[];

enum noise_source { NOISE_UNKNOWN, NOISE_BETWEEN_RUNS, NOISE_WITHIN_RUN };

struct change {
	enum verdict verdict;
	enum noise_source noise;
	bool by_median; // The interval is that of the typical time, as the total's settled nothing.
	struct interval interval; // As a fraction of the baseline; not finite if there is none.
};

/** How the machine may have differed between the sides, unseen within them. As log ratios. */
struct drift {
	double speed; // It may have been this much faster or slower.
	double load; // Other programs may have added this to the current side; if negative, the
		     // baseline.
};

/** Widen an interval of changes around `change`, so that it allows for drift too. */
struct interval change_widen(struct interval interval, double change, struct drift drift);

/** Worse or better if the whole interval is beyond the fraction `threshold`. */
enum verdict change_verdict(struct interval interval, double threshold);

/** The standard deviation of a run's total as a fraction of its mean, on the steadier side. */
double change_spread(const struct observed sides[2], const size_t runs[2]);

struct change_test {
	double alpha; // Noise passes for a change with at most this chance.
	double threshold;
	struct drift drift, typical_drift; // Of the total time, and of the typical time.
};

/** `sides` and `runs` are the baseline's, then the current one's. */
struct change change_judge(const struct observed sides[2], const size_t runs[2],
			   struct change_test test);

#endif
