/* Tables of samples are made as if every weight were CPU time. This puts right those where it is
 * not. */
#include "profile/analysis/tables.h"

#include "trace/trace.h"

enum unit profile_weight_unit(const struct catalog *catalog)
{
	static const enum unit units[] = {
		[WEIGHT_COUNT] = UNIT_COUNT, [WEIGHT_NS] = UNIT_NS, [WEIGHT_BYTES] = UNIT_BYTES
	};
	return catalog->weight.name ? units[catalog->weight.unit] : UNIT_NS;
}

static struct shown show_weight(const struct catalog *catalog, int64_t weight)
{
	return catalog->weight.unit == WEIGHT_NS    ? show_ns(weight) :
	       catalog->weight.unit == WEIGHT_BYTES ? show_bytes((uint64_t)weight) :
						      show_count(weight);
}

char *profile_tell_weight(const struct catalog *catalog, int64_t weight)
{
	if (!catalog->weight.name)
		return format("%s", show_ns(weight).text);
	const char *name = weight_name(catalog, catalog->weight);
	if (catalog->weight.unit != WEIGHT_COUNT)
		return format("%s of %s", show_weight(catalog, weight).text, name);
	if (weight != 1 && str_ends_with(str_from(name), STR("s")))
		return format("%s %s", show_count(weight).text, name);
	return format("%s count%s of %s", show_count(weight).text, plural((uint64_t)weight), name);
}

void profile_reweigh(const struct profile_totals *totals, struct table *table)
{
	static const char *const times[][2] = { { "self_ns", "self_weight" },
						{ "total_ns", "total_weight" },
						{ "own_ns", "own_weight" },
						{ "sampled_ns", "sampled_weight" } };
	static const char *const counts[] = { "samples", "self_samples", "total_samples", "count" };
	const struct catalog *catalog = totals->catalog;
	for (size_t at = 0, width = catalog->weight.name ? table->columns.count : 0; at < width;
	     at++) {
		struct column column = table->columns.items[at];
		for (size_t i = 0; i < ARRAY_SIZE(times) && column.name; i++) {
			if (strcmp(column.name, times[i][0]) == 0)
				table_move_column(table, column.name,
						  (struct column){ times[i][1], column.heading,
								   profile_weight_unit(catalog),
								   column.flags, column.place });
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(counts) && totals->run.lacks & LACKS_SAMPLE_COUNTS; i++)
		table_blank_column(table, counts[i]);
}
