#include "base/histogram.h"

#include "base/memory.h"

#include <string.h>

void histogram_deinit(struct histogram *histogram)
{
	free(histogram->cells);
	*histogram = (struct histogram){ 0 };
}

static void include(struct histogram *histogram, int64_t min, int64_t max)
{
	if (!histogram->count || min < histogram->min)
		histogram->min = min;
	if (!histogram->count || max > histogram->max)
		histogram->max = max;
}

/** Have buckets for everything from min to max, in whole powers of two. */
static void cover(struct histogram *histogram)
{
	uint32_t first = histogram_bucket(histogram->min) & ~63u;
	uint32_t buckets = (histogram_bucket(histogram->max) | 63) + 1 - first;
	if (first == histogram->first && buckets == histogram->buckets)
		return;

	uint64_t *cells = allocate(buckets, sizeof(*cells));
	if (histogram->buckets)
		memcpy(cells + (histogram->first - first), histogram->cells,
		       histogram->buckets * sizeof(*cells));
	for (uint64_t i = 0; !histogram->buckets && i < histogram->count; i++)
		cells[histogram_bucket((int64_t)histogram->cells[i]) - first]++;
	free(histogram->cells);
	histogram->cells = cells;
	histogram->first = first;
	histogram->buckets = buckets;
}

void histogram_add_slowly(struct histogram *histogram, int64_t value)
{
	uint64_t count = histogram->count;
	include(histogram, value, value);
	if (count < HISTOGRAM_EXACT) {
		if ((count & (count - 1)) == 0)
			histogram->cells =
				reallocate(histogram->cells, count * 2, sizeof(uint64_t));
		histogram->cells[count] = (uint64_t)value;
	} else {
		cover(histogram);
		histogram->cells[histogram_bucket(value) - histogram->first]++;
	}
	histogram->count++;
}

void histogram_merge(struct histogram *into, const struct histogram *from)
{
	if (!from->buckets) {
		for (uint64_t i = 0; i < from->count; i++)
			histogram_add(into, (int64_t)from->cells[i]);
		return;
	}
	include(into, from->min, from->max);
	cover(into);
	for (uint32_t i = 0; i < from->buckets; i++)
		into->cells[from->first + i - into->first] += from->cells[i];
	into->count += from->count;
}

static int ascending(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
	return (a > b) - (a < b);
}

int64_t histogram_percentile(const struct histogram *histogram, unsigned percent)
{
	if (!histogram->count)
		return 0;
	uint64_t rank = (histogram->count * percent + 99) / 100;
	rank += rank == 0;

	if (!histogram->buckets) {
		uint64_t sorted[HISTOGRAM_EXACT];
		memcpy(sorted, histogram->cells, histogram->count * sizeof(*sorted));
		qsort(sorted, histogram->count, sizeof(*sorted), ascending);
		return (int64_t)sorted[rank - 1];
	}

	uint32_t cell = 0;
	for (; rank > histogram->cells[cell]; cell++)
		rank -= histogram->cells[cell];
	uint32_t bucket = histogram->first + cell, shift = bucket < 64 ? 0 : bucket / 64 - 1;
	int64_t middle = ((int64_t)(bucket - shift * 64) << shift) + ((1ll << shift) >> 1);
	return middle < histogram->min ? histogram->min :
	       middle > histogram->max ? histogram->max :
					 middle;
}
