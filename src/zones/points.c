#include "zones/points.h"

#include "util/exact_sum.h"
#include "util/number.h"

#include <math.h>

struct series {
	uint32_t kind, name;
	uint64_t count, finite;
	double min, max, last;
	struct exact_sum *sum; // Of a counter.
	int64_t last_time;
};

static const struct column counter_columns[] = {
	{ "name", "counter", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "count", "samples", UNIT_COUNT, 0, 0 },
	{ "min", "min", UNIT_COUNT, 0, 0 },
	{ "mean", "mean", UNIT_COUNT, 0, 0 },
	{ "max", "max", UNIT_COUNT, 0, 0 },
	{ "last", "last", UNIT_COUNT, 0, 0 },
};

static const struct column mark_columns[] = {
	{ "name", "mark", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "count", "count", UNIT_COUNT, 0, 0 },
};

void points_deinit(struct points *points)
{
	lvr_intern_deinit(&points->keys);
	for (size_t i = 0; i < points->series.count; i++)
		free(points->series.items[i].sum);
	free(points->series.items);
}

static struct series *find_series(struct points *points, uint32_t kind, uint32_t name)
{
	uint32_t key[2] = { kind, name };
	uint32_t id = intern_number(&points->keys, STR_OF(key));
	if (id == points->series.count)
		VECTOR_PUSH(&points->series,
			    (struct series){ .kind = key[0],
					     .name = key[1],
					     .min = INFINITY,
					     .max = -INFINITY,
					     .sum = kind == EVENT_COUNTER ?
							    allocate(1, sizeof(struct exact_sum)) :
							    NULL,
					     .last_time = INT64_MIN });
	return &points->series.items[id];
}

void points_add(struct points *points, const struct catalog *catalog, const struct event *event)
{
	struct series *series =
		find_series(points, event->kind, catalog_site(catalog, event->site)->name);
	series->count++;
	if (event->kind != EVENT_COUNTER)
		return;
	if (event->time >= series->last_time) {
		series->last_time = event->time;
		series->last = event->value;
	}
	if (isfinite(event->value)) {
		series->finite++;
		series->min = fmin(series->min, event->value);
		series->max = fmax(series->max, event->value);
		exact_add(series->sum, event->value);
	}
}

void points_pack(const struct points *points, struct parcel *parcel)
{
	parcel_put_number(parcel, points->series.count);
	for (size_t i = 0; i < points->series.count; i++) {
		PARCEL_PUT(parcel, points->series.items[i]);
		if (points->series.items[i].sum)
			PARCEL_PUT(parcel, *points->series.items[i].sum);
	}
}

void points_merge(struct points *points, const struct catalog_map *map, struct parcel *parcel)
{
	for (uint64_t count = parcel_get_number(parcel); count; count--) {
		struct series from;
		struct exact_sum sum;
		PARCEL_GET(parcel, from);
		struct series *into = find_series(points, from.kind, map->strings[from.name]);
		into->count += from.count;
		if (!into->sum)
			continue;
		PARCEL_GET(parcel, sum);
		exact_merge(into->sum, sum);
		into->finite += from.finite;
		into->min = fmin(into->min, from.min);
		into->max = fmax(into->max, from.max);
		if (from.last_time >= into->last_time) {
			into->last_time = from.last_time;
			into->last = from.last;
		}
	}
}

static int by_count(const void *left, const void *right, void *catalog)
{
	const struct series *a = left, *b = right;
	if (a->count != b->count)
		return COMPARE(b->count, a->count);
	return strcmp(catalog_string(catalog, a->name).data, catalog_string(catalog, b->name).data);
}

void points_tabulate(struct points *points, const struct catalog *catalog,
		     const struct name_filter *names, size_t top, struct result *result)
{
	struct table *counters = RESULT_ADD_TABLE(result, "counters", counter_columns);
	struct table *marks = RESULT_ADD_TABLE(result, "marks", mark_columns);
	if (points->series.count)
		qsort_r(points->series.items, points->series.count, sizeof(struct series), by_count,
			(void *)catalog);

	for (size_t i = 0; i < points->series.count; i++) {
		const struct series *series = &points->series.items[i];
		struct table *table = series->kind == EVENT_COUNTER ? counters : marks;
		struct str name = catalog_string(catalog, series->name);
		if (!name_filter_keeps(names, name.data, name.size))
			continue;
		if (top && table_rows(table) == top) {
			table->omitted++;
			continue;
		}
		table_put_text(table, name);
		table_put_integer(table, (int64_t)series->count);
		if (table == marks)
			continue;
		table_put_real(table, series->min);
		table_put_real(table,
			       series->finite ? exact_mean(*series->sum, series->finite) : NAN);
		table_put_real(table, series->max);
		table_put_real(table, series->last);
	}
}
