#include "cli/shared/meter.h"
#include "cli/shared/share.h"
#include "compile/commands/build.h"

#define TOP_FOR_A_SCREEN 5
#define TOP_OF_SYMBOLS 3
#define STEPS_FOR_A_SCREEN 8

static const struct flag flags[] = {
	{ "sort", 0, "total|self", "What to rank headers and symbols by (default: total)" },
	{ "header", 0, "HEADER",
	  "Only list all the files that include this header, and its routes" },
	{ "by", 0, "namespace|library",
	  "Only add up templates and functions by namespace, or headers by library" },
	{ 0 },
};

/** Keep fewer of the tables that matter less, and leave out the lines that count the rest. */
static void fit_screen(struct result *result)
{
	format_append(&result->headline, "\nThese are the top of each list; --top N shows more.");
	for (size_t i = 0; i < result->tables.count; i++) {
		struct table *table = result->tables.items[i];
		if (strstr("templates families functions links", table->name))
			table->cells.count =
				LESSER(table_rows(table), TOP_OF_SYMBOLS) * table->columns.count;
		table->omitted = 0;
		// A path that was cut short should not look whole.
		if (strcmp(table->name, "critical_path") == 0)
			table->cells.count =
				table_limit(table, table_rows(table), STEPS_FOR_A_SCREEN) *
				table->columns.count;
	}
}

static struct error *run_rank(const struct arguments *arguments, struct cluster *cluster)
{
	struct print_options print = { 0 };
	const char *header = arguments_get(arguments, "header"),
		   *by = arguments_get(arguments, "by");
	struct error *err = cluster_agree(
		cluster, header && by ? error_usage("give --header or --by, and not both") :
					print_flags_read(arguments, &print));
	if (err)
		return err;

	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(build_study_deinit) struct build_study study = { 0 };
	struct build_study_options reading = build_study_flags_read(arguments);
	CLEANUP(build_breakdown_deinit) struct build_breakdown breakdown;
	build_breakdown_init(
		&breakdown,
		(enum breakdown_kind)arguments_choice(arguments, "by", BREAKDOWN_HEADER), header);
	reading.for_summary = !header && !by;
	reading.breakdown = reading.for_summary ? NULL : &breakdown;
	reading.cluster = cluster;
	if (cluster_is_first(cluster))
		meter_start();
	err = build_study_read(&study, arguments->operands[0], reading, &result);
	if (!cluster_is_first(cluster))
		return err;
	if (!err && reading.breakdown)
		err = build_breakdown_tabulate(
			&breakdown, header && !arguments_get(arguments, "top") ? 0 : print.top,
			&result);
	if (err) {
		print_warnings(&result);
		return err;
	}

	if (reading.breakdown)
		return print_result(&result, &print);

	bool screen =
		print.format == PRINT_TABLE && !print.table && !arguments_get(arguments, "top");
	struct build_summary_options options = { screen ? TOP_FOR_A_SCREEN : print.top,
						 arguments_choice(arguments, "sort", 0) };
	build_study_summarise(&study, &options, &result);
	if (screen)
		fit_screen(&result);
	return print_result(&result, &print);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	return share_run(arguments, run_rank);
}

const struct command command_build_summary = {
	.name = "build summary",
	.operands = "DIR",
	.summary = "Show where a build's compile time went",
	.details =
		"DIR is the build folder of 'lever build run', or any folder with traces from\n"
		"clang or nvcc, or with a .ninja_log. The tables are tus, phases, headers,\n"
		"templates, families and functions; and from Ninja's log, links, critical_path\n"
		"and build. A total counts recursion once. A header's self time leaves out the\n"
		"headers that it includes, and a template's the templates that it instantiates.\n",
	.flags = { flags, build_study_flags, share_flags, print_flags },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
