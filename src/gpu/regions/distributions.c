/* Each region's histogram, and its ticks against a launch's parameter. */
#include "gpu/regions/rows.h"
#include "util/nomalloc/sort.h"

#include <math.h>

#define BINS 24
#define BIN_LEAST_GROWTH 1.03 // Values are kept to within 1%, so narrower bins would be ragged.

static const struct column histogram_columns[] = {
	ROW_COLUMNS,
	{ "low_ticks", "from ticks", UNIT_COUNT, 0, 0 },
	{ "high_ticks", "to ticks", UNIT_COUNT, 0, 0 },
	{ "count", "count", UNIT_COUNT, 0, 0 },
	{ "share", "share", UNIT_SHARE, 0, 0 },
};

/** Bins grow by one factor. One interrupt must not squeeze the rest, so the last takes the tail. */
static void put_histogram(struct table *table, const struct rows *rows, const struct row *row)
{
	const struct histogram *histogram = &row->region->histogram;
	double start = (double)histogram->min + 1;
	double end = (double)histogram_percentile(histogram, 99) + 2;
	double growth = fmax(pow(end / start, 1.0 / (BINS - 1)), BIN_LEAST_GROWTH);
	uint64_t below = 0;
	for (int64_t low = histogram->min, bin = 1; below < histogram->count; bin++) {
		int64_t high = llround(ceil(start * pow(growth, (double)bin))) - 2;
		high = bin == BINS || (double)low + 1 >= end ? histogram->max : GREATER(high, low);
		high = LESSER(high, histogram->max);
		uint64_t up_to = high == histogram->max ?
					 histogram->count :
					 COUNT_LEADING(i, histogram->count,
						       histogram_at_rank(histogram, i + 1) <= high);
		row_put_names(table, rows, row);
		table_put_integer(table, low);
		table_put_integer(table, high);
		table_put_integer(table, (int64_t)(up_to - below));
		table_put_real(table, (double)(up_to - below) / (double)histogram->count);
		below = up_to;
		low = high + 1;
	}
}

static const struct column series_columns[] = {
	ROW_COLUMNS,
	{ "parameter", "parameter", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "value", "value", UNIT_COUNT, 0, 0 },
	{ "count", "count", UNIT_COUNT, 0, 0 },
	{ "p50_ticks", "p50 ticks", UNIT_COUNT, 0, 0 },
	{ "ticks_per_step", "p50 per step", UNIT_COUNT, COLUMN_QUIET, 0 },
	{ "min_per_step", "min", UNIT_COUNT, COLUMN_QUIET, 0 },
	{ "max_per_step", "max", UNIT_COUNT, COLUMN_QUIET, 0 },
};

struct placed_point {
	const struct row *row;
	const struct point *point;
};

static int by_series(const void *left, const void *right)
{
	const struct placed_point *a = left, *b = right;
	return a->row != b->row ? COMPARE(a->row, b->row) :
	       a->point->parameter != b->point->parameter ?
				  COMPARE(a->point->parameter, b->point->parameter) :
				  COMPARE(a->point->value, b->point->value);
}

static void tabulate_series(const struct rows *rows, struct result *result)
{
	const struct kernels *all = rows->all;
	AUTO_FREE size_t *row_of = allocate(all->regions.count, sizeof(*row_of)); // Plus 1.
	for (size_t i = 0; i < rows->list.count; i++)
		row_of[rows->list.items[i].id] = i + 1;
	AUTO_FREE struct placed_point *points = allocate(all->points.count, sizeof(*points));
	size_t count = 0;
	for (size_t i = 0; i < all->points.count; i++) {
		const struct point *point = &all->points.items[i];
		if (row_of[point->region])
			points[count++] =
				(struct placed_point){ &rows->list.items[row_of[point->region] - 1],
						       point };
	}
	qsort(points, count, sizeof(*points), by_series);

	struct table *table = RESULT_ADD_TABLE(result, "series", series_columns);
	for (size_t i = 0; i < count; i++) {
		const struct point *point = points[i].point;
		const struct histogram *steps = &point->per_step;
		const int64_t figures[] = { histogram_percentile(steps, 50), steps->min,
					    steps->max };
		row_put_names(table, rows, points[i].row);
		table_put_text(table, intern_get(&all->names, point->parameter));
		table_put_real(table, point->value);
		table_put_integer(table, (int64_t)point->count);
		table_put_integer(table, histogram_percentile(&point->ticks, 50));
		for (size_t k = 0; k < ARRAY_SIZE(figures); k++)
			table_put_real(table, steps->count ? (double)figures[k] / STEP_UNIT : NAN);
	}
}

void distributions_tabulate(const struct rows *rows, struct result *result)
{
	struct table *table = ADD_DETAIL(result, "histograms", histogram_columns);
	for (size_t i = 0; i < rows->list.count; i++)
		put_histogram(table, rows, &rows->list.items[i]);
	tabulate_series(rows, result);
}
