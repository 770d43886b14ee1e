#include "util/histogram.h"

#include "util/memory.h"

#include <math.h>
#include <string.h>

void histogram_deinit(struct histogram *histogram)
{
	free(histogram->cells);
	free(histogram->values);
	*histogram = (struct histogram){ 0 };
}

static void include(struct histogram *histogram, int64_t min, int64_t max)
{
	if (!histogram->count || min < histogram->min)
		histogram->min = min;
	if (!histogram->count || max > histogram->max)
		histogram->max = max;
}

static uint64_t count_in(const struct histogram *histogram, uint32_t cell)
{
	return histogram->cells[cell] + (histogram->values ? histogram->values[cell] : 0);
}

static void add_to(struct histogram *histogram, uint32_t bucket, uint64_t count)
{
	uint32_t cell = bucket - histogram->first;
	count += histogram->cells[cell];
	histogram->cells[cell] = count > UINT16_MAX ? 0 : (uint16_t)count;
	if (count <= UINT16_MAX)
		return;
	if (!histogram->values)
		histogram->values = allocate(histogram->buckets, sizeof(uint64_t));
	histogram->values[cell] += count;
}

static void add_buckets(struct histogram *into, const struct histogram *from)
{
	for (uint32_t i = 0; i < from->buckets; i++)
		add_to(into, from->first + i, count_in(from, i));
	for (uint64_t i = 0; !from->buckets && i < from->count; i++)
		add_to(into, histogram_bucket((int64_t)from->values[i]), 1);
}

/** Have buckets for everything from min to max, in whole powers of two. */
static void cover(struct histogram *histogram)
{
	struct histogram narrow = *histogram;
	histogram->first = histogram_bucket(histogram->min) & ~63u;
	histogram->buckets = (histogram_bucket(histogram->max) | 63) + 1 - histogram->first;
	if (histogram->buckets == narrow.buckets)
		return;
	histogram->cells = allocate(histogram->buckets, sizeof(uint16_t));
	histogram->values = NULL;
	add_buckets(histogram, &narrow);
	histogram_deinit(&narrow);
}

void histogram_add_slowly(struct histogram *histogram, int64_t value)
{
	uint64_t count = histogram->count;
	include(histogram, value, value);
	if (count < HISTOGRAM_EXACT) {
		if ((count & (count - 1)) == 0)
			histogram->values =
				reallocate(histogram->values, count * 2, sizeof(uint64_t));
		histogram->values[count] = (uint64_t)value;
	} else {
		cover(histogram);
		add_to(histogram, histogram_bucket(value), 1);
	}
	histogram->count++;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->buckets) {
		for (uint64_t i = 0; i < from->count; i++)
			histogram_add(into, (int64_t)from->values[i]);
		return;
	}
	include(into, from->min, from->max);
	cover(into);
	add_buckets(into, from);
	into->count += from->count;
}

static int64_t middle_of(const struct histogram *histogram, uint32_t cell)
{
	uint32_t bucket = histogram->first + cell, shift = bucket < 64 ? 0 : bucket / 64 - 1;
	int64_t middle = ((int64_t)(bucket - shift * 64) << shift) + ((1LL << shift) >> 1);
	return middle < histogram->min ? histogram->min :
	       middle > histogram->max ? histogram->max :
					 middle;
}

int64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
	if (!histogram->buckets) {
		uint64_t sorted[HISTOGRAM_EXACT];
		memcpy(sorted, histogram->values, histogram->count * sizeof(*sorted));
		qsort(sorted, histogram->count, sizeof(*sorted), by_int64);
		return (int64_t)sorted[rank - 1];
	}
	uint32_t cell = 0;
	for (; rank > count_in(histogram, cell); cell++)
		rank -= count_in(histogram, cell);
	return middle_of(histogram, cell);
}

int64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	uint64_t rank = (histogram->count * percent + 99) / 100;
	return histogram->count ? histogram_at_rank(histogram, rank ? rank : 1) : 0;
}

double histogram_variation(const struct histogram *histogram)
{
	// From the least value, so that a small spread is not lost between two large sums.
	double count = (double)histogram->count, sum = 0, squares = 0;
	for (uint32_t i = 0; i < (histogram->buckets ? histogram->buckets : histogram->count);
	     i++) {
		int64_t value = histogram->buckets ? middle_of(histogram, i) :
						     (int64_t)histogram->values[i];
		double above = (double)(value - histogram->min);
		double times = histogram->buckets ? (double)count_in(histogram, i) : 1;
		sum += times * above;
		squares += times * above * above;
	}
	if (sum == 0)
		return 0;
	return sqrt(fmax(0, squares - sum * sum / count) / (count - 1)) /
	       ((double)histogram->min + sum / count);
}
