/*
 * A distribution of non-negative integers. It is exact for the first HISTOGRAM_EXACT values, and
 * then keeps 64 buckets to each power of two, so a quantile is within 0.8%. Merging two gives just
 * what adding all their values to one would.
 */
#ifndef LEVER_UTIL_HISTOGRAM_H
#define LEVER_UTIL_HISTOGRAM_H

#include "util/nomalloc/sys.h"

#include <stdint.h>

#define HISTOGRAM_EXACT 128

/** Starts zeroed. */
struct histogram {
	uint64_t count;
	int64_t min, max;
	// The counts of the buckets from `first` on. Small, so that many histograms fit the cache.
	uint16_t *cells;
	uint64_t
		*values; // While it is exact, the values; then what overflowed `cells`, if any has.
	uint32_t first, buckets; // No buckets while it is exact.
};

void histogram_deinit(struct histogram *histogram);
void histogram_merge(struct histogram *into, const struct histogram *from);

/** The smallest value that at least `percent` of them do not exceed; 0 if there are none. */
int64_t histogram_percentile(const struct histogram *histogram, unsigned percent);

/** The value that would be at `rank`, from 1 to the count, if they were in order. */
int64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank);

/** The standard deviation over the mean; 0 unless there are two values or more. */
double histogram_variation(const struct histogram *histogram);

void histogram_add_slowly(struct histogram *histogram, int64_t value);

static inline uint32_t histogram_bucket(int64_t value)
{
	int shift = 57 - __builtin_clzll((uint64_t)value | 64);
	return (uint32_t)(shift * 64) + (uint32_t)(value >> shift);
}

/**
 * Start fetching what adding this value will need. With many histograms, that misses the cache.
 * Unless it is inlined first, GCC finds that it has no effect, and drops the call.
 */
static ALWAYS_INLINE void histogram_prefetch(const struct histogram *histogram, int64_t value)
{
	uint32_t cell = histogram_bucket(value) - histogram->first;
	if (cell < histogram->buckets)
		__builtin_prefetch(&histogram->cells[cell], 1);
	else if (!histogram->buckets && histogram->count)
		__builtin_prefetch(&histogram->values[histogram->count - 1], 1);
}

static inline void histogram_add(struct histogram *histogram, int64_t value)
{
	uint32_t cell = histogram_bucket(value) - histogram->first;
	if (__builtin_expect(cell >= histogram->buckets || histogram->cells[cell] == UINT16_MAX,
			     0)) {
		histogram_add_slowly(histogram, value);
		return;
	}
	histogram->cells[cell]++;
	histogram->count++;
	histogram->min = value < histogram->min ? value : histogram->min;
	histogram->max = value > histogram->max ? value : histogram->max;
}

#endif
