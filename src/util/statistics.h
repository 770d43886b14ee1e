/* Intervals for the difference between two sets of measurements. */
#ifndef LEVER_UTIL_STATISTICS_H
#define LEVER_UTIL_STATISTICS_H

#include <stdbool.h>
#include <stddef.h>

struct sample {
	double mean;
	double variance; // Of one measurement; meaningless unless there are two or more.
	double count;
};

struct interval {
	double low, high;
};

/** The t that Student's distribution exceeds, either way, with probability `alpha`. */
double student_critical(double alpha, double degrees_of_freedom);

/**
 * The same for a mean that is looked at after every new measurement: the chance that t is ever
 * beyond it, at any `count`, is at most `alpha`. Infinite while the count is too small.
 */
double sequential_critical(double alpha, double count);

struct sample sample_of(const double *values, size_t count);

/**
 * Where b's true mean less a's lies, but for a chance of `alpha`, by Welch's method. A single
 * measurement is taken to vary as the other side does. False if both are single.
 */
bool sample_difference(struct sample a, struct sample b, double alpha, struct interval *ret);

#endif
