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

struct job {
	struct import import;
	struct view_options view;
	struct diff diff;
	enum side side;
	const char *operand; // Of this side.
	char *run; // The path of the run under way: a trace, or a folder of them.
	const char *why_empty;
	bool doubtful; // Some run is empty or incomplete.
};

static void end_run(struct job *job)
{
	if (job->run && !diff_end_run(&job->diff, job->side)) {
		result_warn(job->import.result, "%s: no zones: %s", job->run,
			    view_options_are_set(&job->view) ? "none is left by the filters" :
							       job->why_empty);
		job->doubtful = true;
	}
	free(job->run);
	job->run = NULL;
}

static struct error *take(struct import *import, struct trace *trace)
{
	struct job *job = CONTAINER_OF(import, struct job, import);
	// Each thing directly within the side's folder is a run.
	const char *name = trace->path + LESSER(strlen(job->operand), strlen(trace->path));
	name += strspn(name, "/");
	AUTO_FREE char *run =
		format("%.*s", (int)(strchrnul(name, '/') - trace->path), trace->path);
	if (!job->run || strcmp(job->run, run) != 0) {
		end_run(job);
		job->run = format("%s", run);
	}

	struct view view;
	view_init(&view, trace->source, import->catalog, &job->view);
	struct error *err = trace_error(trace, diff_add(&job->diff, &view.source));
	trace_report(trace, import->result);
	job->diff.sampled = trace->sampled;
	job->why_empty = trace->why_empty;
	job->doubtful |= trace->incomplete;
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
	struct job job = {
		.import = { .catalog = &catalog, .result = &result, .take = take },
		.diff.catalog = &catalog,
	};
	struct print_options print;
	struct diff_options options = { 0 };
	AUTO_FREE char *tripped = NULL;
	(void)status;

	struct error *err = read_flags(arguments, &print, &options, &job.view);
	meter_start();
	for (job.side = SIDE_BASELINE; job.side <= SIDE_CURRENT && !err; job.side++) {
		job.operand = arguments->operands[job.side];
		err = import_paths(&job.import, &arguments->operands[job.side], 1);
		end_run(&job);
	}
	if (!err) {
		tripped = diff_tabulate(&job.diff, &options, &result);
		err = print_result(&result, &print);
	}
	if (!err && tripped)
		err = error_failed("worse by more than %g%%: %s", options.gate * 100, tripped);
	if (!err && isfinite(options.gate) && job.doubtful)
		err = error_failed(
			"--fail-over cannot vouch for a run that is empty or has lost events");
	if (!err && isfinite(options.gate) && !job.diff.compared)
		err = error_failed("--fail-over has no zone to judge; check the filters");
	diff_deinit(&job.diff);
	view_options_deinit(&job.view);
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
