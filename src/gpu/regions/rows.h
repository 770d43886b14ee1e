/* The regions in the order that every table has them, and the parts that make those tables. */
#ifndef LEVER_GPU_REGIONS_ROWS_H
#define LEVER_GPU_REGIONS_ROWS_H

#include "gpu/regions/tally.h"

struct row {
	const struct kernel *kernel;
	const struct region *region;
	const struct spread *spread; // Of the grid that has most of its ticks, or NULL.
	uint32_t id, depth;
	double share, self_share; // Of its kernel's ticks; NaN if unknown.
};

struct rows {
	const struct kernels *all;
	size_t top;
	// Kernel by kernel, as a tree. A kernel with several outermost regions ends with their
	// whole.
	VECTOR(struct row) list;
};

static inline bool row_is_whole(const struct row *row)
{
	return row->id == row->kernel->whole;
}

#define ROW_COLUMNS                                                \
	{ "kernel", "kernel", UNIT_PLAIN, COLUMN_ELASTIC, -2 },    \
	{                                                          \
		"region", "region", UNIT_PLAIN, COLUMN_ELASTIC, -1 \
	}

/** Fill ROW_COLUMNS. */
void row_put_names(struct table *table, const struct rows *rows, const struct row *row);

/** Rounded to a whole number; null for a NaN. */
void table_put_ticks(struct table *table, double ticks);

/** A table that people see only if they ask for it. */
struct table *result_add_detail(struct result *result, const char *name,
				const struct column *columns, size_t count);
#define ADD_DETAIL(result, name, columns) \
	result_add_detail(result, name, columns, ARRAY_SIZE(columns))

/** "5", or "(5, 2, 0)" in a grid of several dimensions. To be freed. */
char *workgroup_label(const struct spread *spread, uint32_t workgroup);

/** "histograms" and "series". */
void distributions_tabulate(const struct rows *rows, struct result *result);

/** "imbalance", "workgroups", "divergence", "lanes", "heat" and "units". */
void balance_tabulate(const struct rows *rows, struct result *result);

/** "findings", and the warnings. */
void findings_tabulate(const struct rows *rows, struct result *result);

#endif
