/* Where the CPU time went: by function, by line and by library. */
#include "profile/analysis/tables.h"

#include "profile/analysis/tally.h"
#include "trace/activity/stack.h"
#include "trace/trace.h"
#include "util/number.h"
#include "util/path.h"

#define FINDINGS_MAX 3
#define SHARE_OF_NOTE 0.05 // After the heaviest function, one with less is no finding.
#define HOT_LINE_SHARE 0.3 // Of its function's time.

static const struct column function_columns[] = {
	{ "name", "function", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 0 },
	{ "module", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "in", UNIT_PLAIN, COLUMN_QUIET | COLUMN_SPARE, 3 },
	{ "self_ns", "self", UNIT_NS, 0, 2 },
	{ "total_ns", "total", UNIT_NS, 0, 2 },
	{ "self_samples", NULL, UNIT_COUNT, 0, 0 },
	{ "total_samples", NULL, UNIT_COUNT, 0, 0 },
	{ "own_ns", NULL, UNIT_NS, 0, 0 },
	{ "share", "share", UNIT_SHARE, 0, 1 },
	{ "total_share", NULL, UNIT_SHARE, 0, 0 },
};

static const struct column line_columns[] = {
	{ "file", NULL, UNIT_PLAIN, 0, 0 },
	{ "line", NULL, UNIT_PLAIN, 0, 0 },
	{ NULL, "line", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "function", "function", UNIT_PLAIN, COLUMN_ELASTIC | COLUMN_NAME, 3 },
	{ "self_ns", "self", UNIT_NS, 0, 2 },
	{ "samples", NULL, UNIT_COUNT, 0, 0 },
	{ "own_ns", "with libraries", UNIT_NS, 0, 2 },
	{ "share", "share", UNIT_SHARE, 0, 1 },
};

static const struct column library_columns[] = {
	{ "module", NULL, UNIT_PLAIN, 0, 0 },  { NULL, "library", UNIT_PLAIN, COLUMN_ELASTIC, 0 },
	{ "self_ns", "self", UNIT_NS, 0, 2 },  { "total_ns", "total", UNIT_NS, 0, 2 },
	{ "samples", NULL, UNIT_COUNT, 0, 0 }, { "share", "share", UNIT_SHARE, 0, 1 },
};

struct ranking {
	const struct catalog *catalog;
	int64_t (*weigh)(const struct tally_row *row); // NULL: by name.
};

static int64_t self_of(const struct tally_row *row)
{
	return row->self_ns;
}

static int64_t total_of(const struct tally_row *row)
{
	return row->total_ns;
}

/** A line of the program's own answers for the libraries that it calls. */
static int64_t line_time(const struct tally_row *row)
{
	return GREATER(row->self_ns, row->own_ns);
}

static int by_weight(const void *left, const void *right, void *context)
{
	const struct ranking *ranking = context;
	const struct tally_row *a = left, *b = right;
	int order = ranking->weigh ? COMPARE(ranking->weigh(b), ranking->weigh(a)) : 0;
	if (!order && ranking->weigh)
		order = COMPARE(b->total_ns, a->total_ns);
	if (!order)
		order = strcmp(stack_function_name(ranking->catalog, a->stack).data,
			       stack_function_name(ranking->catalog, b->stack).data);
	return order ? order : COMPARE(a->stack, b->stack);
}

/** Keep the rows whose functions the filter does, if there is one, and sort them. */
static void rank(struct tally_rows *tally, struct ranking ranking, const struct name_filter *names)
{
	size_t kept = 0;
	for (size_t i = 0; i < tally->count; i++) {
		struct str name = stack_function_name(ranking.catalog, tally->items[i].stack);
		if (!names || name_filter_keeps(names, name.data, name.size))
			tally->items[kept++] = tally->items[i];
	}
	tally->count = kept;
	if (kept)
		qsort_r(tally->items, kept, sizeof(*tally->items), by_weight, &ranking);
}

static const char *module_of(const struct catalog *catalog, uint32_t stack)
{
	uint32_t module = catalog_site(catalog, catalog_frame(catalog, stack)->function)->category;
	return module ? catalog_string(catalog, module).data : NULL;
}

static void put_function(struct table *table, const struct profile_totals *totals,
			 const struct tally_row *row)
{
	const struct catalog *catalog = totals->catalog;
	uint32_t function = catalog_frame(catalog, row->stack)->function;
	const char *module = module_of(catalog, row->stack);
	table_put_text(table, catalog_site_name(catalog, function));
	table_put_string(table, module);
	table_put_string(table, module ? path_name(module) : NULL);
	table_put_integer(table, row->self_ns);
	table_put_integer(table, row->total_ns);
	table_put_integer(table, row->self_samples);
	table_put_integer(table, row->total_samples);
	table_put_integer(table, row->own_ns);
	table_put_real(table, share_of(row->self_ns, totals->run.sampled_ns));
	table_put_real(table, share_of(row->total_ns, totals->run.sampled_ns));
	table_put_source(table, catalog, function, catalog_site(catalog, function)->file != 0);
}

/** The first of a function's lines, which are ranked; or NULL. */
static const struct tally_row *hottest_line(const struct catalog *catalog,
					    const struct tally_rows *lines, uint32_t function)
{
	for (size_t i = 0; i < lines->count; i++) {
		if (catalog_frame(catalog, lines->items[i].stack)->function == function)
			return &lines->items[i];
	}
	return NULL;
}

/** The library function in which one of the program's own spends more than `least_ns`; or NULL. */
static const char *heaviest_callee(const struct profile_totals *totals, uint32_t function,
				   int64_t least_ns)
{
	const struct catalog *catalog = totals->catalog;
	AUTO_FREE int64_t *ns = allocate(intern_count(&catalog->sites), sizeof(*ns));
	FOR_EACH_STACK_SUM(sum, totals, MEASURE_CPU)
	{
		const struct stack_frame *frame = catalog_frame(catalog, sum->stack);
		uint32_t callee = 0;
		for (; frame->caller && !(frame->flags & FRAME_OWN);
		     frame = catalog_frame(catalog, frame->caller))
			callee = frame->function;
		if (callee && frame->function == function &&
		    (ns[callee] = add_ns(ns[callee], sum->value)) > least_ns)
			return catalog_site_name(catalog, callee).data;
	}
	return NULL;
}

static void add_finding(struct table *table, const struct profile_totals *totals,
			const struct tally_row *row, size_t row_number,
			const struct tally_rows *lines)
{
	const struct catalog *catalog = totals->catalog;
	const struct stack_frame *frame = catalog_frame(catalog, row->stack);
	const struct site *site = catalog_site(catalog, frame->function);
	int64_t ns = line_time(row);
	struct source_place where = { site->file ? catalog_string(catalog, site->file).data : NULL,
				      site->line, NULL };
	const char *callee = row->own_ns ? heaviest_callee(totals, frame->function, ns / 2) : NULL;
	const char *how = callee ? table_format(table, ", mostly in %s", callee) :
			  share_of(row->self_ns, ns) < 1 - SHARE_OF_NOTE ?
				   " with the libraries that it calls" :
				   " by itself";
	const struct tally_row *line = hottest_line(catalog, lines, frame->function);
	if (line && share_of(line_time(line), ns) >= HOT_LINE_SHARE) {
		frame = catalog_frame(catalog, line->stack);
		where = (struct source_place){ catalog_string(catalog, frame->file).data,
					       frame->line, NULL };
	}
	AUTO_FREE char *amount = profile_tell_weight(catalog, ns);
	table_add_finding(
		table,
		(struct finding){ .tone = TONE_COST,
				  .kind = "hot_function",
				  .subject = catalog_string(catalog, site->name).data,
				  .where = where,
				  .row = row_number,
				  .gain.work_ns = catalog->weight.name ? 0 : ns,
				  .weight = share_of(ns, profile_effort_ns(totals)),
				  .figure = show_share(share_of(ns, totals->run.sampled_ns)),
				  .measure = table_format(table, "of %s",
							  weight_name(catalog, catalog->weight)),
				  .rest = table_format(table, " takes %s%s.", amount, how) });
}

/** Findings are about the program's own functions, unless most of the time has none for a caller.
 */
static void add_findings(struct table *table, const struct profile_totals *totals,
			 const struct tally_rows *functions, const struct tally_rows *lines)
{
	int64_t own_ns = 0;
	for (size_t i = 0; i < functions->count; i++)
		own_ns = add_ns(own_ns, functions->items[i].own_ns);
	bool by_own = own_ns >= totals->run.sampled_ns / 2;
	AUTO_FREE bool *taken = allocate(functions->count, sizeof(*taken));
	for (size_t found = 0; found < FINDINGS_MAX; found++) {
		size_t best = SIZE_MAX;
		int64_t most = 0;
		for (size_t i = 0; i < functions->count; i++) {
			int64_t ns =
				by_own ? functions->items[i].own_ns : functions->items[i].self_ns;
			best = !taken[i] && ns > most ? i : best;
			most = best == i ? ns : most;
		}
		if (best == SIZE_MAX ||
		    (found && share_of(most, totals->run.sampled_ns) < SHARE_OF_NOTE))
			return;
		taken[best] = true;
		struct tally_row row = functions->items[best];
		row.own_ns = by_own ? row.own_ns : 0;
		add_finding(table, totals, &row, best < table_rows(table) ? best : FINDING_NO_ROW,
			    lines);
	}
}

void table_put_frame_source(struct table *table, const struct catalog *catalog,
			    const struct stack_frame *frame)
{
	const char *file = frame->line ? catalog_string(catalog, frame->file).data : NULL;
	if (file)
		table_set_source(table, (struct source_place){ file, frame->line, NULL });
	table_put_string(table, file);
	table_put_known(table, file, frame->line);
	if (file)
		table_put_formatted(table, format("%s:%u", path_name(file), frame->line));
	else
		table_put_null(table);
}

static struct tally_rows rank_lines(const struct profile_totals *totals,
				    const struct name_filter *names)
{
	struct tally_rows lines = tally_samples(totals, BY_LINE);
	size_t kept = 0;
	for (size_t i = 0; i < lines.count; i++) {
		if (line_time(&lines.items[i]) &&
		    catalog_frame(totals->catalog, lines.items[i].stack)->line)
			lines.items[kept++] = lines.items[i];
	}
	lines.count = kept;
	rank(&lines, (struct ranking){ totals->catalog, line_time }, names);
	return lines;
}

static void put_line(struct table *table, const struct profile_totals *totals,
		     const struct tally_row *row)
{
	table_put_frame_source(table, totals->catalog, catalog_frame(totals->catalog, row->stack));
	table_put_text(table, stack_function_name(totals->catalog, row->stack));
	table_put_integer(table, row->self_ns);
	table_put_integer(table, row->self_samples);
	table_put_integer(table, line_time(row));
	table_put_real(table, share_of(line_time(row), totals->run.sampled_ns));
}

static void tabulate_libraries(const struct profile_totals *totals, size_t top,
			       struct result *result)
{
	CLEANUP(tally_deinit) struct tally_rows modules = tally_samples(totals, BY_MODULE);
	rank(&modules, (struct ranking){ totals->catalog, self_of }, NULL);
	size_t count = 0;
	while (count < modules.count && modules.items[count].self_samples)
		count++;
	struct table *table = RESULT_ADD_TABLE(result, "libraries", library_columns);
	// A trace that names no modules would have a row for each function.
	bool has_modules = false;
	for (size_t i = 0; i < modules.count; i++)
		has_modules |= module_of(totals->catalog, modules.items[i].stack) != NULL;
	count = table_limit(table, has_modules ? count : 0, top);
	for (size_t i = 0; i < count; i++) {
		const struct tally_row *row = &modules.items[i];
		const char *module = module_of(totals->catalog, row->stack);
		const char *name =
			module ? module : stack_function_name(totals->catalog, row->stack).data;
		table_put_string(table, name);
		table_put_string(table, path_name(name));
		table_put_integer(table, row->self_ns);
		table_put_integer(table, row->total_ns);
		table_put_integer(table, row->self_samples);
		table_put_real(table, share_of(row->self_ns, totals->run.sampled_ns));
	}
	profile_reweigh(totals, table);
}

void profile_tabulate_code(const struct profile_totals *totals,
			   const struct profile_table_options *options, struct result *result)
{
	CLEANUP(tally_deinit) struct tally_rows functions = tally_samples(totals, BY_FUNCTION);
	CLEANUP(tally_deinit) struct tally_rows lines = rank_lines(totals, options->names);
	rank(&functions,
	     (struct ranking){ totals->catalog, options->order == FUNCTIONS_BY_SELF  ? self_of :
						options->order == FUNCTIONS_BY_TOTAL ? total_of :
										       NULL },
	     options->names);

	struct table *table = RESULT_ADD_TABLE(result, "functions", function_columns);
	table_add_source_columns(table);
	size_t count = table_limit(table, functions.count, options->top);
	for (size_t i = 0; i < count; i++)
		put_function(table, totals, &functions.items[i]);
	add_findings(table, totals, &functions, &lines);
	profile_reweigh(totals, table);

	table = RESULT_ADD_TABLE(result, "lines", line_columns);
	count = table_limit(table, lines.count, options->top_of_others);
	for (size_t i = 0; i < count; i++)
		put_line(table, totals, &lines.items[i]);
	profile_reweigh(totals, table);
	tabulate_libraries(totals, options->top_of_others, result);
}
