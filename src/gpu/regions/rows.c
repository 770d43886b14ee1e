#include "gpu/regions/rows.h"

#include "trace/finding.h"

#include <math.h>

void row_put_names(struct table *table, const struct rows *rows, const struct row *row)
{
	table_put_text(table, str_from(row->kernel->label));
	table_put_text(table, intern_get(&rows->all->names, row->region->name));
}

void table_put_ticks(struct table *table, double ticks)
{
	table_put_known(table, isfinite(ticks), llround(fmin(ticks, 9e18)));
}

struct table *result_add_detail(struct result *result, const char *name,
				const struct column *columns, size_t count)
{
	struct table *table = result_add_table_of(result, name, columns, count);
	table->for_programs = true;
	return table;
}

char *workgroup_label(const struct spread *spread, uint32_t workgroup)
{
	if (spread->grid[1] == 1 && spread->grid[2] == 1)
		return format("%u", workgroup);
	return format("(%u, %u, %u)", workgroup % spread->grid[0],
		      workgroup / spread->grid[0] % spread->grid[1],
		      workgroup / spread->grid[0] / spread->grid[1]);
}

static void label_kernels(struct kernels *all)
{
	AUTO_FREE uint32_t *uses = allocate(intern_count(&all->names), sizeof(*uses));
	AUTO_FREE uint32_t *seen = allocate(intern_count(&all->names), sizeof(*seen));
	for (size_t i = 0; i < all->kernels.count; i++)
		uses[all->kernels.items[i].name]++;
	for (size_t i = 0; i < all->kernels.count; i++) {
		struct kernel *kernel = &all->kernels.items[i];
		const char *name = kernels_text(all, kernel->name);
		free(kernel->label);
		kernel->label = uses[kernel->name] == 1 ?
					format("%s", name) :
					format("%s [%u: %s]", name, ++seen[kernel->name],
					       kernel_back_end(kernel));
	}
}

static int by_kernel_and_ticks(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	return a->kernel != b->kernel		    ? COMPARE(a->kernel, b->kernel) :
	       a->region->ticks != b->region->ticks ? COMPARE(b->region->ticks, a->region->ticks) :
						      COMPARE(a->id, b->id);
}

/** Rows of one kernel, on their way into the list. */
struct family {
	struct row *rows;
	size_t count;
	double ticks;
};

static bool is_placed(const struct row *row)
{
	return !row->region;
}

static void place(struct rows *rows, const struct family *family, struct row *row, uint32_t depth)
{
	const struct region *region = row->region;
	row->depth = depth;
	row->share = row->self_share = NAN;
	// If passes were left out, so is a part of the whole that nobody knows.
	if (family->ticks > 0 && (region->count || row_is_whole(row))) {
		row->share = row_is_whole(row) ? 1 : fmin(region->ticks / family->ticks, 1);
		row->self_share = fmin(fmax(region->ticks - region->inner_ticks, 0) / family->ticks,
				       row->share);
	}
	VECTOR_PUSH(&rows->list, *row);
	row->region = NULL;
	for (size_t i = 0; i < family->count && depth < LEVER_REGIONS_MAX; i++) {
		if (!is_placed(&family->rows[i]) && family->rows[i].region->outer == row->id)
			place(rows, family, &family->rows[i], depth + 1);
	}
}

static void place_family(struct rows *rows, struct family *family)
{
	size_t outermost = 0;
	// When the buffer fills, the regions that end first keep more records, which skews the
	// shares. Only the Vulkan layer avoids that, as it keeps or loses whole subgroups.
	const struct kernel *kernel = family->rows->kernel;
	bool known = kernel->flags & LAUNCH_AUTOMATIC || kernel->lost <= kernel->records / 100;
	for (size_t i = 0; i < family->count; i++) {
		const struct region *region = family->rows[i].region;
		family->ticks += region->outermost_ticks;
		outermost += region->outermost_ticks > 0;
		// The ticks within a region that never ended are in no outermost one.
		family->ticks += region->count ? 0 : region->inner_ticks;
		known &= !region->too_long;
	}
	family->ticks = known ? family->ticks : 0;
	// The second round is for regions that each seem to be within the other.
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < family->count; i++) {
			struct row *row = &family->rows[i];
			if (is_placed(row))
				continue;
			if (row_is_whole(row) ? round == 2 && outermost > 1 :
						round || row->region->outer == NO_REGION)
				place(rows, family, row, 0);
		}
	}
}

static void order(struct rows *rows)
{
	const struct kernels *all = rows->all;
	size_t count = all->regions.count;
	AUTO_FREE struct row *unplaced = allocate(count + 1, sizeof(*unplaced));
	for (uint32_t i = 0; i < count; i++) {
		const struct region *region = &all->regions.items[i];
		unplaced[i] = (struct row){ .kernel = &all->kernels.items[region->kernel],
					    .region = region,
					    .id = i };
	}
	for (size_t i = 0; i < all->spreads.count; i++) {
		struct spread *spread = all->spreads.items[i];
		struct row *row = &unplaced[spread->region];
		spread_finish(spread);
		if (!row->spread || spread->ticks > row->spread->ticks)
			row->spread = spread;
	}
	qsort(unplaced, count, sizeof(*unplaced), by_kernel_and_ticks);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && unplaced[end].kernel == unplaced[first].kernel)
			end++;
		place_family(rows, &(struct family){ &unplaced[first], end - first, 0 });
	}
}

static const struct column region_columns[] = {
	{ "kernel", "kernel", UNIT_PLAIN, COLUMN_ELASTIC, -3 },
	{ "region", "region", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_INDENTED, -2 },
	{ "count", "count", UNIT_COUNT, 0, 0 },
	{ "min_ticks", "min ticks", UNIT_COUNT, COLUMN_SPARE, 0 },
	{ "p50_ticks", "p50 ticks", UNIT_COUNT, 0, 0 },
	{ "p99_ticks", "p99 ticks", UNIT_COUNT, 0, 0 },
	{ "max_ticks", "max ticks", UNIT_COUNT, COLUMN_SPARE, 0 },
	{ "share", "share", UNIT_SHARE, 0, -1 },
	{ "self_share", NULL, UNIT_SHARE, 0, 0 },
	{ "total_ticks", NULL, UNIT_COUNT, 0, 0 },
	{ "ticks_per_step", "per step", UNIT_COUNT, COLUMN_QUIET | COLUMN_SPARE, 0 },
	{ "too_long", "too long", UNIT_COUNT, COLUMN_QUIET, 0 },
	{ "kind", NULL, UNIT_PLAIN, 0, 0 },
	{ "outer", NULL, UNIT_PLAIN, 0, 0 },
	{ "depth", NULL, UNIT_PLAIN, COLUMN_DEPTH, 0 },
};

static void put_region(struct table *table, const struct rows *rows, const struct row *row)
{
	const struct region *region = row->region;
	const int64_t figures[] = { region->min, histogram_percentile(&region->histogram, 50),
				    histogram_percentile(&region->histogram, 99), region->max };
	row_put_names(table, rows, row);
	table_put_integer(table, (int64_t)region->count);
	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		table_put_ticks(table, region->count ? (double)figures[i] : NAN);
	table_put_real(table, row->share);
	table_put_real(table, row->self_share);
	table_put_ticks(table, region->ticks);
	table_put_real(table,
		       region->per_step.count ?
			       (double)histogram_percentile(&region->per_step, 50) / STEP_UNIT :
			       NAN);
	table_put_integer(table, (int64_t)region->too_long);
	table_put_text(table, str_from(region->summed ? "sum" :
				       region->looped ? "loop" :
							"region"));
	if (region->outer == NO_REGION)
		table_put_null(table);
	else
		table_put_text(table, intern_get(&rows->all->names,
						 rows->all->regions.items[region->outer].name));
	table_put_integer(table, row->depth);
}

static void add_costliest(struct table *table, const struct rows *rows, const struct row *row,
			  size_t number)
{
	const struct region *region = row->region;
	const char *median =
		!region->count ?
			"" :
			table_format(table, ", with a median pass of %s ticks",
				     show_count(histogram_percentile(&region->histogram, 50)).text);
	struct finding finding = {
		.tone = TONE_COST,
		.subject = kernels_text(rows->all, region->name),
		.within = row->kernel->label,
		.row = number,
		.weight = 1,
		.figure = show_share(row->share),
		.measure = "of its kernel",
		.rest = table_format(table, " is the costliest region of kernel “%s”%s.",
				     row->kernel->label, median),
	};
	table_add_finding(table, finding);
}

/** Also cuts the list short, so that the other tables have the same regions. */
static void tabulate_regions(struct rows *rows, struct result *result)
{
	struct table *table = RESULT_ADD_TABLE(result, "regions", region_columns);
	size_t end = rows->list.count, costliest_number = 0;
	const struct row *costliest = NULL;
	double most_ticks = 0;
	for (size_t i = 0; i < rows->list.count; i++) {
		const struct row *row = &rows->list.items[i];
		if (row_is_whole(row))
			continue;
		if (rows->top && table_rows(table) == rows->top) {
			table->omitted++;
			end = LESSER(end, i);
			continue;
		}
		// A region that is all of its kernel says nothing, unless there is no other.
		double ticks = row->share < 1 ? round(row->region->ticks) : 0;
		if (!costliest || ticks > most_ticks) {
			costliest = row;
			costliest_number = table_rows(table);
			most_ticks = ticks;
		}
		put_region(table, rows, row);
	}
	if (costliest && !isnan(costliest->share))
		add_costliest(table, rows, costliest, costliest_number);
	rows->list.count = end;
}

static const struct column kernel_columns[] = {
	{ "kernel", "kernel", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "back_end", "back end", UNIT_PLAIN, 0, 0 },
	{ "launches", "launches", UNIT_COUNT, 0, 0 },
	{ "per", "one record per", UNIT_PLAIN, COLUMN_SPARE, 0 },
	{ "subgroup_size", "lanes", UNIT_COUNT, COLUMN_SPARE, 0 },
	{ "clock", NULL, UNIT_PLAIN, 0, 0 },
	{ "clock_bits", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "counter", UNIT_PLAIN, 0, 0 },
	{ "read_ticks", "ticks a read", UNIT_COUNT, 0, 0 },
	{ "records", NULL, UNIT_COUNT, 0, 0 },
	{ "lost", "records lost", UNIT_COUNT, COLUMN_QUIET, 0 },
};

static void tabulate_kernels(const struct kernels *all, size_t top, struct result *result)
{
	struct table *table = RESULT_ADD_TABLE(result, "kernels", kernel_columns);
	for (size_t i = 0, count = table_limit(table, all->kernels.count, top); i < count; i++) {
		const struct kernel *kernel = &all->kernels.items[i];
		bool timed = kernel->read_ticks.count && !(kernel->options & LEVER_OPTION_NO_CLOCK);
		bool steady = kernel->options & LEVER_OPTION_STEADY;
		table_put_text(table, str_from(kernel->label));
		table_put_text(table, str_from(kernel_back_end(kernel)));
		table_put_integer(table, (int64_t)kernel->launches);
		table_put_text(table, kernel->options & LEVER_OPTION_PER_INVOCATION ?
					      STR("invocation") :
					      STR("subgroup"));
		table_put_integer(table, kernel->subgroup_size);
		table_put_text(table, str_from(!timed ? "none" : steady ? "steady" : "free"));
		table_put_ticks(table, timed ? (double)kernel_clock_bits(kernel) : NAN);
		table_put_formatted(table, timed ? format("%u bits%s", kernel_clock_bits(kernel),
							  steady ? ", steady" : "") :
						   format("none"));
		table_put_real(table, timed ? kernel_read_ticks(kernel) : NAN);
		table_put_integer(table, (int64_t)kernel->records);
		table_put_integer(table, (int64_t)(kernel->lost + kernel->damaged));
	}
}

static const struct column launch_columns[] = {
	{ "kernel", "kernel", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "pid", "pid", UNIT_PLAIN, 0, 0 },
	{ "launch", "launch", UNIT_PLAIN, 0, 0 },
	{ "workgroups", "workgroups", UNIT_COUNT, 0, 0 },
	{ "records", "records", UNIT_COUNT, 0, 0 },
	{ "lost", "lost", UNIT_COUNT, COLUMN_QUIET, 0 },
	{ "total_ticks", "ticks", UNIT_COUNT, 0, 0 },
};

static void tabulate_launches(const struct kernels *all, size_t top, struct result *result)
{
	struct table *table = ADD_DETAIL(result, "launches", launch_columns);
	for (size_t i = 0, count = table_limit(table, all->launches.count, top); i < count; i++) {
		const struct launch_row *launch = &all->launches.items[i];
		table_put_text(table, str_from(all->kernels.items[launch->kernel].label));
		table_put_integer(table, launch->pid);
		table_put_integer(table, (int64_t)launch->key);
		table_put_integer(table, (int64_t)launch->workgroups);
		table_put_integer(table, (int64_t)launch->records);
		table_put_integer(table, (int64_t)launch->lost);
		table_put_ticks(table, launch->ticks);
	}
}

void kernels_tabulate(struct kernels *kernels, size_t top, struct result *result)
{
	struct rows rows = { .all = kernels, .top = top };
	label_kernels(kernels);
	order(&rows);
	size_t all_rows = rows.list.count;
	tabulate_regions(&rows, result);
	tabulate_kernels(kernels, top, result);
	distributions_tabulate(&rows, result);
	balance_tabulate(&rows, result);
	tabulate_launches(kernels, top, result);
	rows.list.count = all_rows;
	findings_tabulate(&rows, result);
	free(rows.list.items);
}
