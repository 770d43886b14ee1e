#include "zones/commands/diff.h"

#include "cli/shared/flags.h"
#include "cli/shared/meter.h"

#include <math.h>

static const struct flag flags[] = {
	{ "fail-over", 0, "PCT",
	  "Exit 1 if the program or a zone is worse, and by more than this; with --filter or --exclude, if a name that they keep is" },
	{ "threshold", 0, "PCT",
	  "Call it a change only if it is surely this large (default: 5; 10 with one run a side; at most --fail-over)" },
	{ 0 },
};

const struct flag diff_listing_flags[] = {
	{ "all", 0, NULL, "Also list what is within noise, as csv and json always do" },
	{ "tree", 0, NULL, "Compare the call paths too" },
	{ 0 },
};

static struct error *take(struct import *import, struct trace *trace)
{
	struct diff_task *task = CONTAINER_OF(import, struct diff_task, import);
	struct error *err = diff_add_trace(&task->diff, trace, import->result);
	trace_destroy(trace);
	return err;
}

struct error *diff_task_init(struct diff_task *task, const struct arguments *arguments)
{
	*task = (struct diff_task){
		.import = { .catalog = &task->catalog, .result = &task->result, .take = take },
		.diff = { .catalog = &task->catalog,
			  .view = &task->view,
			  .with_tree = arguments_get(arguments, "tree") },
		.options = { .threshold = NAN, .gate = INFINITY },
	};
	must(lvr_catalog_init(&task->catalog));
	struct diff_options *options = &task->options;
	struct error *err = print_flags_read(arguments, &task->print);
	options->top = task->print.top;
	options->with_noise = arguments_get(arguments, "all") || task->print.format == PRINT_CSV ||
			      task->print.format == PRINT_JSON;
	if (!err)
		err = flag_read_percent(arguments, "fail-over", &options->gate);
	if (!err)
		err = flag_read_percent(arguments, "threshold", &options->threshold);
	if (!err)
		err = name_flags_read(arguments, &options->names);
	return err ? err : view_flags_read(arguments, &task->view);
}

void diff_task_deinit(struct diff_task *task)
{
	diff_deinit(&task->diff);
	view_options_deinit(&task->view);
	name_filter_deinit(&task->options.names);
	result_deinit(&task->result);
	lvr_catalog_deinit(&task->catalog);
}

struct error *diff_task_read(struct diff_task *task, char *const paths[SIDES])
{
	struct error *err = NULL;
	for (enum side side = SIDE_BASELINE; side < SIDES && !err; side++) {
		diff_begin_side(&task->diff, side, paths[side]);
		err = import_paths(&task->import, &paths[side], 1);
		diff_end_side(&task->diff, &task->result);
	}
	return err;
}

struct error *diff_task_print(struct diff_task *task, const char *csv_table)
{
	struct error *gate = diff_tabulate(&task->diff, &task->options, &task->result);
	if (!task->result.tables.count)
		return gate;
	csv_table = task->diff.with_tree ? "change_tree" : csv_table;
	if (task->print.format == PRINT_CSV && !task->print.table &&
	    result_table(&task->result, csv_table))
		task->print.table = csv_table;
	struct error *err = print_result(&task->result, &task->print);
	if (!err)
		return gate;
	error_destroy(gate);
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(diff_task_deinit) struct diff_task task;
	(void)status;
	struct error *err = diff_task_init(&task, arguments);
	if (!err)
		err = diff_find_timings(&task.diff, arguments->operands);
	meter_start();
	if (!err)
		err = diff_task_read(&task, arguments->operands);
	return err ? err : diff_task_print(&task, "changes");
}

const struct command command_diff = {
	.name = "diff",
	.operands = "BASE CURRENT",
	.summary = "Compare traces with a baseline, telling change from noise",
	.details =
		"Each side is a trace, or a folder with a file or subfolder a run. The program's\n"
		"wall and CPU time come first, and then the zones, functions and waits, by name;\n"
		"CSV has those. Five runs a side, taken in turn, show the most. With other runs,\n"
		"lever has to allow for the machine's drift: one a side shows only a doubling.\n"
		"An interval marked (typical) is for the count times the median call, which a\n"
		"few stalls do not move. 'lever compare' takes the runs for you.\n",
	.flags = { flags, diff_listing_flags, name_flags, view_flags, print_flags },
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};
