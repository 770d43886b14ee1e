#include "zones/diff.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "import/import.h"

#include <math.h>

static const struct flag flags[] = {
	{ "fail-over", 0, "PCT", "Exit 1 if a zone is worse, and by more than this" },
	{ "threshold", 0, "PCT",
	  "Call it a change only if it is surely this large (default: 5; 10 with one run a side; at most --fail-over)" },
	{ "all", 0, NULL, "Also list the zones within noise, as csv and json always do" },
	{ 0 },
};

struct task {
	struct import import;
	struct view_options view;
	struct diff diff;
};

static struct error *take(struct import *import, struct trace *trace)
{
	struct task *task = CONTAINER_OF(import, struct task, import);
	struct error *err = diff_add_trace(&task->diff, trace, import->result);
	trace_destroy(trace);
	return err;
}

static struct error *read_flags(const struct arguments *arguments, struct print_options *print,
				struct diff_options *options, struct view_options *view)
{
	struct error *err = print_flags_read(arguments, print);
	options->top = print->top;
	options->with_noise = arguments_get(arguments, "all") || print->format == PRINT_CSV ||
			      print->format == PRINT_JSON;
	options->gate = INFINITY;
	if (!err)
		err = flag_read_percent(arguments, "fail-over", &options->gate);
	options->threshold = NAN;
	if (!err)
		err = flag_read_percent(arguments, "threshold", &options->threshold);
	if (!err)
		err = name_flags_read(arguments, &options->names);
	return err ? err : view_flags_read(arguments, view);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	struct task task = {
		.import = { .catalog = &catalog, .result = &result, .take = take },
		.diff = { .catalog = &catalog, .view = &task.view },
	};
	struct print_options print;
	struct diff_options options = { 0 };
	AUTO_FREE char *tripped = NULL;
	(void)status;

	struct error *err = read_flags(arguments, &print, &options, &task.view);
	meter_start();
	for (enum side side = SIDE_BASELINE; side <= SIDE_CURRENT && !err; side++) {
		diff_begin_side(&task.diff, side, arguments->operands[side]);
		err = import_paths(&task.import, &arguments->operands[side], 1);
		diff_end_side(&task.diff, &result);
	}
	if (!err) {
		tripped = diff_tabulate(&task.diff, &options, &result);
		err = print_result(&result, &print);
	}
	if (!err && tripped)
		err = error_failed("worse by more than %g%%: %s", options.gate * 100, tripped);
	if (!err && isfinite(options.gate) && task.diff.doubtful)
		err = error_failed(
			"--fail-over cannot vouch for a run that is empty or has lost events");
	if (!err && isfinite(options.gate) && !task.diff.compared)
		err = error_failed("--fail-over has no zone to judge; check the filters");
	diff_deinit(&task.diff);
	view_options_deinit(&task.view);
	name_filter_deinit(&options.names);
	return err;
}

const struct command command_diff = {
	.name = "diff",
	.operands = "BASE CURRENT",
	.summary = "Compare a trace with a baseline, telling change from noise",
	.details =
		"Each side is a trace, or a folder with a file or subfolder a run. Five runs a\n"
		"side, taken in turn, let lever measure the noise between runs; with one, it has\n"
		"only the spread of each zone's calls to go by. Zones are compared by name, on\n"
		"their total time per run. An interval marked (typical) is for the count times\n"
		"the median call, which a few stalls do not move.\n",
	.flags = { flags, name_flags, view_flags, print_flags },
	.min_operands = 2,
	.max_operands = 2,
	.run = run,
};
