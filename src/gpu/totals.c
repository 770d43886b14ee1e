#include "gpu/totals.h"

#include "trace/finding.h"

#include <math.h>

#define WARP 32

enum { TOTAL_API = OP_KINDS, TOTALS };

struct sum {
	int64_t count, bytes, ns;
	int64_t timed_bytes, timed_ns; // Of those for which both are known.
};

static void sum_add(struct sum *sum, const struct gpu_op *op)
{
	sum->count++;
	add_to(&sum->bytes, op->collective ? 0 : op->bytes);
	add_to(&sum->ns, op_ns(op));
	if (op->bytes > 0 && !op->collective && !op->enqueued && op->kind != OP_ALLOC &&
	    op->kind < OP_FREE) {
		add_to(&sum->timed_bytes, op->bytes);
		add_to(&sum->timed_ns, op_ns(op));
	}
}

static void sum_kinds(const struct gpu_work *work, struct sum ret[TOTALS])
{
	memset(ret, 0, TOTALS * sizeof(*ret));
	for (size_t i = 0; i < work->ops.count; i++)
		sum_add(&ret[work->ops.items[i].kind], &work->ops.items[i]);
	ret[TOTAL_API] = (struct sum){ .count = (int64_t)work->roots.count };
	for (size_t i = 0; i < work->roots.count; i++) {
		const struct gpu_call *call = &work->calls.items[work->roots.items[i]];
		add_to(&ret[TOTAL_API].ns, call->end - call->start);
	}
}

static struct str kind_name(unsigned kind)
{
	return str_from(kind == TOTAL_API ? "api" : op_kind_names[kind]);
}

static void put_ratio(struct table *table, int64_t part, int64_t whole)
{
	table_put_real(table, whole ? (double)part / (double)whole : __builtin_nan(""));
}

void gpu_tabulate_totals(const struct gpu_work *work, struct result *result)
{
	static const struct column columns[] = {
		{ "kind", "kind", UNIT_PLAIN, 0, 0 },
		{ "count", "count", UNIT_COUNT, 0, 0 },
		{ "bytes", NULL, UNIT_BYTES, 0, 0 },
		{ NULL, "bytes", UNIT_BYTES, 0, 0 },
		{ "total_ns", "time", UNIT_NS, 0, 0 },
		{ "bytes_per_s", "bandwidth", UNIT_BYTES_PER_S, COLUMN_QUIET, 0 },
	};
	struct table *table = RESULT_ADD_TABLE(result, "totals", columns);
	struct sum sums[TOTALS];
	sum_kinds(work, sums);
	for (unsigned kind = 0; kind < TOTALS; kind++) {
		const struct sum *sum = &sums[kind];
		if (kind == OP_OTHER && !sum->count)
			continue;
		table_put_text(table, kind_name(kind));
		table_put_integer(table, sum->count);
		table_put_integer(table, sum->bytes);
		table_put_known(table, sum->bytes, sum->bytes);
		table_put_integer(table, sum->ns);
		double rate =
			sum->timed_ns ? 1e9 * (double)sum->timed_bytes / (double)sum->timed_ns : 0;
		table_put_known(table, rate >= 1 && rate < 1e18, (int64_t)LESSER(rate, 1e18));
	}
}

/** A row of any of the tables below. */
struct row {
	uint32_t site;
	int64_t count, ns; // It is sorted by the last.
	int64_t host_ns, most_ns, kernels, kernel_ns, copy_ns, up_bytes, down_bytes;
	uint32_t launch, device, place; // Of a kernel's longest run; the last of a line too.
	int64_t baseline_count, baseline_ns;
};

struct rows {
	VECTOR(struct row);
	VECTOR(uint32_t) by_key; // Each plus 1. A key is the number of a site, a string or a line.
};

static void rows_deinit(struct rows *rows)
{
	free(rows->items);
	free(rows->by_key.items);
}

static struct row *row_of(struct rows *rows, uint32_t key, uint32_t site)
{
	while (rows->by_key.count <= key)
		VECTOR_PUSH(&rows->by_key, 0);
	if (!rows->by_key.items[key]) {
		VECTOR_PUSH(rows, (struct row){ .site = site });
		rows->by_key.items[key] = (uint32_t)rows->count;
	}
	return &rows->items[rows->by_key.items[key] - 1];
}

static int by_time(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	if (a->ns != b->ns)
		return COMPARE(b->ns, a->ns);
	return a->site != b->site ? COMPARE(a->site, b->site) : COMPARE(a->place, b->place);
}

static void sum_kernels(const struct gpu_work *work, struct rows *rows)
{
	for (size_t i = 0; i < work->ops.count && work->counts.of_kind[OP_KERNEL]; i++) {
		const struct gpu_op *op = &work->ops.items[i];
		if (op->kind != OP_KERNEL)
			continue;
		bool has_line = catalog_site(work->catalog, op->site)->line;
		struct row *row =
			row_of(rows, catalog_site(work->catalog, op->site)->name, op->site);
		row->count++;
		add_to(&row->ns, op_ns(op));
		if (op_ns(op) >= row->most_ns) {
			row->most_ns = op_ns(op);
			row->launch = op->launch;
			row->device = op->device;
			row->place = has_line ? op->site : op_place(work, op);
		}
	}
}

static double product(const int64_t sizes[3])
{
	return (double)GREATER(sizes[0], 1) * (double)GREATER(sizes[1], 1) *
	       (double)GREATER(sizes[2], 1);
}

/** The share of the device's threads that a launch can keep busy, or NaN. */
static double occupancy(const struct gpu_work *work, uint32_t device,
			const struct gpu_launch *launch)
{
	const struct gpu_device *name = (const void *)intern_get(&work->devices, device).data;
	if (launch->occupancy_percent >= 0)
		return (double)launch->occupancy_percent / 100;
	for (size_t i = 0; i < work->limits.count; i++) {
		const struct gpu_limits *has = &work->limits.items[i];
		if (has->scope != name->scope || has->device != name->number)
			continue;
		// Threads come in whole warps, and a thread's registers in eights.
		double threads = WARP * ceil(product(launch->block) / WARP);
		double registers = threads * 8 * ceil((double)launch->registers / 8);
		double blocks = fmin((double)has->threads / threads, (double)has->blocks);
		blocks = fmin(blocks, (double)has->registers / registers);
		if (launch->shared_bytes)
			blocks = fmin(blocks,
				      (double)has->shared_bytes / (double)launch->shared_bytes);
		blocks = fmin(floor(blocks), product(launch->grid) / (double)has->units);
		return blocks * threads / (double)has->threads;
	}
	return __builtin_nan("");
}

void gpu_tabulate_kernels(const struct gpu_work *work, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "name", "kernel", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "count", "count", UNIT_COUNT, 0, 0 },
		{ "total_ns", "total", UNIT_NS, 0, 0 },
		{ "share", "share", UNIT_SHARE, 0, 0 },
		{ "mean_ns", "mean", UNIT_NS, COLUMN_SPARE, 0 },
		{ "max_ns", "max", UNIT_NS, COLUMN_SPARE, 0 },
		{ "shape", "groups of threads", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 0 },
	};
	static const struct column resources[] = {
		{ "registers", "registers", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 0 },
		{ "shared_bytes", "shared", UNIT_BYTES, COLUMN_QUIET | COLUMN_SPARE, 0 },
		{ "occupancy", "occupancy", UNIT_SHARE, COLUMN_QUIET | COLUMN_SPARE, 0 },
	};
	CLEANUP(rows_deinit) struct rows rows = { 0 };
	sum_kernels(work, &rows);
	VECTOR_SORT(&rows, by_time);
	int64_t all_ns = 0;
	for (size_t i = 0; i < rows.count; i++)
		add_to(&all_ns, rows.items[i].ns);

	struct table *table = RESULT_ADD_TABLE(result, "kernels", columns);
	table_add_source_columns(table);
	table_add_columns(table, resources, ARRAY_SIZE(resources));
	for (size_t i = 0, count = table_limit(table, rows.count, top); i < count; i++) {
		const struct row *row = &rows.items[i];
		table_put_text(table, catalog_site_name(work->catalog, row->site));
		table_put_integer(table, row->count);
		table_put_integer(table, row->ns);
		put_ratio(table, row->ns, all_ns);
		table_put_integer(table, row->ns / row->count);
		table_put_integer(table, row->most_ns);
		const struct gpu_launch *launch = launch_of(work, row->launch);
		AUTO_FREE char *shape = gpu_show_shape(launch);
		bool known = launch && launch->registers;
		table_put_string(table, *shape ? shape : NULL);
		gpu_put_place(table, work->catalog, row->place);
		table_put_known(table, known, known ? launch->registers : 0);
		table_put_known(table, known, known ? launch->shared_bytes : 0);
		table_put_real(table,
			       known ? occupancy(work, row->device, launch) : __builtin_nan(""));
	}
}

static void add_work(struct row *row, const struct gpu_work *work, const struct gpu_call *call)
{
	for (uint32_t i = call->first_op; i != NONE; i = work->ops.items[i].next) {
		const struct gpu_op *op = &work->ops.items[i];
		row->kernels += op->kind == OP_KERNEL;
		add_to(&row->kernel_ns, op->kind == OP_KERNEL ? op_ns(op) : 0);
		add_to(&row->copy_ns, op_is_copy(op) ? op_ns(op) : 0);
		add_to(&row->up_bytes, op->kind == OP_H2D ? op->bytes : 0);
		add_to(&row->down_bytes, op->kind == OP_D2H ? op->bytes : 0);
	}
}

/** For one site of calls, the place that it was last seen with, plus 1; and their line. */
struct known_line {
	uint32_t place, line;
};

/** A number for the call's name and its place together. */
static uint32_t line_of(const struct catalog *catalog, const struct gpu_call *call,
			struct intern *lines, struct known_line *known)
{
	if (known->place != call->place + 1) {
		const struct site *place = catalog_site(catalog, call->place);
		uint32_t key[] = { catalog_site(catalog, call->site)->name, place->file,
				   place->line };
		*known = (struct known_line){ call->place + 1, intern_number(lines, STR_OF(key)) };
	}
	return known->line;
}

void gpu_tabulate_lines(const struct gpu_work *work, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "name", "call", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "count", "count", UNIT_COUNT, 0, 0 },
		{ "api_ns", "on host", UNIT_NS, 0, 0 },
		{ "kernel_ns", "kernels", UNIT_NS, COLUMN_QUIET, 0 },
		{ "copy_ns", "copies", UNIT_NS, COLUMN_QUIET | COLUMN_SPARE, 0 },
		{ "h2d_bytes", "up", UNIT_BYTES, COLUMN_QUIET, 0 },
		{ "d2h_bytes", "down", UNIT_BYTES, COLUMN_QUIET, 0 },
	};
	CLEANUP(rows_deinit) struct rows rows = { 0 };
	CLEANUP(lvr_intern_deinit) struct intern lines = { 0 };
	AUTO_FREE struct known_line *known =
		allocate(intern_count(&work->catalog->sites), sizeof(*known));
	for (size_t i = 0; i < work->roots.count; i++) {
		const struct gpu_call *call = &work->calls.items[work->roots.items[i]];
		uint32_t line = line_of(work->catalog, call, &lines, &known[call->site]);
		struct row *row = row_of(&rows, line, call->site);
		row->place = call->place;
		row->count++;
		add_to(&row->host_ns, call->end - call->start);
		add_work(row, work, call);
		// A line costs the longer of what it takes on the host and on the device.
		row->ns = GREATER(row->host_ns, row->kernel_ns + row->copy_ns);
	}
	VECTOR_SORT(&rows, by_time);

	struct table *table = RESULT_ADD_TABLE(result, "lines", columns);
	table_add_source_columns(table);
	for (size_t i = 0, count = table_limit(table, rows.count, top); i < count; i++) {
		const struct row *row = &rows.items[i];
		const int64_t values[] = { row->count,	 row->host_ns,	row->kernel_ns,
					   row->copy_ns, row->up_bytes, row->down_bytes };
		table_put_text(table, catalog_site_name(work->catalog, row->site));
		for (size_t k = 0; k < ARRAY_SIZE(values); k++)
			table_put_integer(table, values[k]);
		gpu_put_place(table, work->catalog, row->place);
	}
}

static void add_region(struct rows *rows, uint32_t site, int64_t ns, const struct row *run)
{
	if (!run->kernels)
		return;
	struct row *row = row_of(rows, site, site);
	row->count++;
	add_to(&row->ns, ns);
	add_to(&row->kernel_ns, run->kernel_ns);
}

void gpu_tabulate_regions(const struct gpu_work *work, size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "name", "region", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "count", "count", UNIT_COUNT, 0, 0 },
		{ "total_ns", "on host", UNIT_NS, 0, 0 },
		{ "kernel_ns", "its kernels", UNIT_NS, 0, 0 },
		{ "kernel_share", "ratio", UNIT_SHARE, 0, 0 },
	};
	CLEANUP(rows_deinit) struct rows rows = { 0 };
	AUTO_FREE struct row *runs = allocate(work->regions.count, sizeof(*runs));
	bool any =
		work->counts.of_kind[OP_KERNEL] && (work->counts.directives || work->regions.count);
	for (size_t i = 0; i < work->roots.count && any; i++) {
		const struct gpu_call *call = &work->calls.items[work->roots.items[i]];
		if (call->is_directive) {
			struct row construct = { 0 };
			add_work(&construct, work, call);
			add_region(&rows, call->site, call->end - call->start, &construct);
		}
		if (call->region != NONE)
			add_work(&runs[call->region], work, call);
	}
	for (size_t i = 0; i < work->regions.count; i++)
		add_region(&rows, work->regions.items[i].site, work->regions.items[i].ns, &runs[i]);
	VECTOR_SORT(&rows, by_time);

	struct table *table = RESULT_ADD_TABLE(result, "regions", columns);
	table_add_source_columns(table);
	for (size_t i = 0, count = table_limit(table, rows.count, top); i < count; i++) {
		const struct row *row = &rows.items[i];
		table_put_text(table, catalog_site_name(work->catalog, row->site));
		table_put_integer(table, row->count);
		table_put_integer(table, row->ns);
		table_put_integer(table, row->kernel_ns);
		put_ratio(table, row->kernel_ns, row->ns);
		gpu_put_place(table, work->catalog, row->site);
	}
}

static void put_pair(struct table *table, int64_t before, int64_t after)
{
	table_put_integer(table, before);
	table_put_integer(table, after);
}

static int by_change(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int64_t first = llabs(a->ns - a->baseline_ns), second = llabs(b->ns - b->baseline_ns);
	return first != second ? COMPARE(second, first) : COMPARE(a->site, b->site);
}

static void tabulate_kernel_changes(const struct gpu_work *baseline, const struct gpu_work *current,
				    size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "name", "kernel", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
		{ "baseline_count", "count was", UNIT_COUNT, 0, 0 },
		{ "current_count", "now", UNIT_COUNT, 0, 0 },
		{ "baseline_ns", "time was", UNIT_NS, 0, 0 },
		{ "current_ns", "now", UNIT_NS, 0, 0 },
		{ "change", "change", UNIT_CHANGE, 0, 0 },
	};
	CLEANUP(rows_deinit) struct rows rows = { 0 };
	sum_kernels(baseline, &rows);
	for (struct row *row = rows.items; rows.count && row < rows.items + rows.count; row++)
		*row = (struct row){ .site = row->site,
				     .baseline_count = row->count,
				     .baseline_ns = row->ns };
	sum_kernels(current, &rows);
	VECTOR_SORT(&rows, by_change);

	struct table *table = RESULT_ADD_TABLE(result, "kernel_changes", columns);
	for (size_t i = 0, count = table_limit(table, rows.count, top); i < count; i++) {
		const struct row *row = &rows.items[i];
		table_put_text(table, catalog_site_name(current->catalog, row->site));
		put_pair(table, row->baseline_count, row->count);
		put_pair(table, row->baseline_ns, row->ns);
		put_ratio(table, row->ns - row->baseline_ns, row->baseline_ns);
	}
}

/** For the row that was just added. Bytes, unlike times, have no noise, so any change counts. */
static void add_traffic_finding(struct table *table, bool upload, int64_t before, int64_t now)
{
	struct finding finding = {
		.tone = now > before ? TONE_WORSE : TONE_BETTER,
		.row = table_rows(table) - 1,
		.figure = show_bytes((uint64_t)now),
		.measure = upload ? "uploaded" : "downloaded",
		.lead = table_format(
			table, "%s went from %s to %s.", upload ? "Uploads" : "Downloads",
			show_bytes((uint64_t)before).text, show_bytes((uint64_t)now).text),
	};
	table_add_finding(table, finding);
}

void gpu_tabulate_changes(const struct gpu_work *baseline, const struct gpu_work *current,
			  size_t top, struct result *result)
{
	static const struct column columns[] = {
		{ "kind", "kind", UNIT_PLAIN, 0, 0 },
		{ "baseline_count", "count was", UNIT_COUNT, 0, 0 },
		{ "current_count", "now", UNIT_COUNT, 0, 0 },
		{ "baseline_bytes", "bytes were", UNIT_BYTES, 0, 0 },
		{ "current_bytes", "now", UNIT_BYTES, 0, 0 },
		{ "baseline_ns", "time was", UNIT_NS, 0, 0 },
		{ "current_ns", "now", UNIT_NS, 0, 0 },
		{ "change", "change", UNIT_CHANGE, 0, 0 },
	};
	struct table *table = RESULT_ADD_TABLE(result, "changes", columns);
	struct sum before[TOTALS], after[TOTALS];
	sum_kinds(baseline, before);
	sum_kinds(current, after);
	for (unsigned kind = 0; kind < TOTALS; kind++) {
		if (kind == OP_OTHER && !before[kind].count && !after[kind].count)
			continue;
		table_put_text(table, kind_name(kind));
		put_pair(table, before[kind].count, after[kind].count);
		put_pair(table, before[kind].bytes, after[kind].bytes);
		put_pair(table, before[kind].ns, after[kind].ns);
		put_ratio(table, after[kind].ns - before[kind].ns, before[kind].ns);
		if ((kind == OP_H2D || kind == OP_D2H) && before[kind].bytes != after[kind].bytes)
			add_traffic_finding(table, kind == OP_H2D, before[kind].bytes,
					    after[kind].bytes);
	}
	tabulate_kernel_changes(baseline, current, top, result);
}
