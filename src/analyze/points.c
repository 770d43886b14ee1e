#include "analyze/points.h"

#include "model/number.h"

#include <math.h>

struct series {
	uint32_t kind, name;
	uint64_t count, finite;
	double min, max, sum, last;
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
	free(points->series.items);
}

void points_add(struct points *points, const struct catalog *catalog, const struct event *event)
{
	uint32_t key[2] = { event->kind, catalog_site(catalog, event->site)->name };
	uint32_t id = intern_number(&points->keys, STR_OF(key));
	if (id == points->series.count)
		VECTOR_PUSH(&points->series, (struct series){ .kind = key[0],
							      .name = key[1],
							      .min = INFINITY,
							      .max = -INFINITY,
							      .last_time = INT64_MIN });

	struct series *series = &points->series.items[id];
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
		series->sum += event->value;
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
	struct table *counters = result_add_table(result, "counters");
	struct table *marks = result_add_table(result, "marks");
	table_add_columns(counters, counter_columns, ARRAY_SIZE(counter_columns));
	table_add_columns(marks, mark_columns, ARRAY_SIZE(mark_columns));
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
		table_put_real(table, series->finite ? series->sum / (double)series->finite : NAN);
		table_put_real(table, series->max);
		table_put_real(table, series->last);
	}
}
