#include "causal/self_check.h"

#include "causal/profile.h"
#include "util/statistics.h"

#include <math.h>

#define PAIRS_MIN 2
#define REJUDGE_PARTS \
	32 // Judging sorts the pairs, so it waits for one part in this many to be new.
#define SIGNIFICANCE 0.01
#define CHANGE_MAX 0.2 // Of the logarithm of the cost.
#define TRIMMED 0.2 // This share of the pairs at each end is left out, as stalls may be in them.

/** Tukey and McLaughlin's test of a trimmed mean, on logarithms of ratios. `timed` is the engine's
 * cost, in proportion to the program's time. */
static struct self_check judge(double *values, size_t count, double timed)
{
	qsort(values, count, sizeof(*values), by_double);
	size_t cut = (size_t)(TRIMMED * (double)count), kept = count - 2 * cut;
	double mean = 0, sum = 0, squares = 0;
	for (size_t i = 0; i < count; i++) {
		double value = fmax(values[cut], fmin(values[i], values[count - 1 - cut]));
		mean += i >= cut && i < count - cut ? value / (double)kept : 0;
		sum += value;
		squares += value * value;
	}
	double noise = sqrt(fmax(squares - sum * sum / (double)count, 0) / (double)kept /
			    (double)(kept - 1));
	double least = fabs(mean) - student_critical(SIGNIFICANCE, (double)kept - 1) * noise;
	// Only the baselines at rest include the engine's cost, so it is no fault if they are
	// slower by that.
	least -= mean < 0 ? log1p(timed) : 0;
	double trust = fabs(mean) > noise ? 1 - pow(noise / mean, 2) : 0;
	return (struct self_check){ .change = expm1(mean * trust),
				    .noise = noise * trust,
				    .failed = least > CHANGE_MAX };
}

void self_checker_add(struct self_checker *checker, const struct experiment *baseline, double cost)
{
	if (!baseline->accounted) {
		checker->resting_run = baseline->run;
		checker->resting_number = baseline->number;
		checker->resting_cost = cost;
		return;
	}
	double ratio = log(cost / checker->resting_cost);
	if (checker->resting_run == baseline->run &&
	    checker->resting_number + 2 == baseline->number && isfinite(ratio))
		VECTOR_PUSH(&checker->ratios, ratio);
	checker->resting_cost = NAN; // A baseline between two targets is listed twice.

	checker->timed_ns += baseline->delay_ns;
	checker->untimed_ns += baseline->untimed_ns;
	checker->accounted_ns += baseline->duration_ns;
	double program_ns = fmax(checker->accounted_ns, 1);
	size_t count = checker->ratios.count;
	if (count >= PAIRS_MIN && count > checker->judged + checker->judged / REJUDGE_PARTS) {
		checker->result = judge(checker->ratios.items, count,
					fmax(checker->timed_ns / program_ns, 0));
		checker->judged = count;
	}
	checker->result.untimed = fmax(checker->untimed_ns / program_ns, 0);
}

void self_checker_deinit(struct self_checker *checker)
{
	free(checker->ratios.items);
}
