/* A sum of doubles with no rounding on the way, so that their order does not matter. */
#ifndef LEVER_UTIL_EXACT_SUM_H
#define LEVER_UTIL_EXACT_SUM_H

#include <stdint.h>

#define EXACT_DIGITS 68 // Of 32 bits, for every exponent and for the carries.

/** Starts zeroed. */
struct exact_sum {
	int64_t digits[EXACT_DIGITS];
	int64_t uncarried; // How many were added since the last carry.
};

/** `value` is finite. */
void exact_add(struct exact_sum *sum, double value);
void exact_merge(struct exact_sum *into, struct exact_sum from);
double exact_mean(struct exact_sum sum, uint64_t count);

#endif
