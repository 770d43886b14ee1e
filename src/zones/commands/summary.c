#include "zones/summary.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "cli/shared/share.h"
#include "import/import.h"
#include "profile/analysis/tables.h"

#define BRIEF_TOP 10

static const struct flag flags[] = {
	{ "tree", 0, NULL, "Show the call tree" },
	{ "by-thread", 0, NULL, "Show each thread's zones apart" },
	{ "callers", 0, "NAME",
	  "Show who calls this function, from the bottom up; * is every function" },
	{ "source", 0, "NAME", "Show this function's lines, with their shares" },
	{ "slowest", 0, "ZONE",
	  "Show what the slowest 1% of its calls did that typical ones did not" },
	{ "sort", 0, "self|total|count|max|name",
	  "Order of the rows (default: self; for a tree, total)" },
	{ 0 },
};

struct task {
	struct import import;
	struct view_options view;
	struct summary summary;
};

static struct error *take(struct import *import, struct trace *trace)
{
	struct task *task = CONTAINER_OF(import, struct task, import);
	struct error *err = summary_add_trace(&task->summary, trace, &task->view);
	trace_report(trace, import->result);
	trace_destroy(trace);
	return err;
}

static void expect(struct import *import, struct mpi_job *mpi_job)
{
	summary_expect(&CONTAINER_OF(import, struct task, import)->summary, mpi_job);
}

static struct error *check_one_question(const struct arguments *arguments, struct cluster *cluster)
{
	static const char *const names[] = { "callers", "source", "slowest", "tree" };
	const char *first = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (first && arguments_get(arguments, names[i]))
			return error_usage("--%s does not go with --%s", first, names[i]);
		first = arguments_get(arguments, names[i]) ? names[i] : first;
	}
	if (cluster_size(cluster) > 1 && arguments_get(arguments, "slowest"))
		return error_usage("--slowest is not shared out among ranks; run one lever");
	return NULL;
}

static struct error *unknown_function(const struct summary *summary, const char *name)
{
	if (!summary->profile.run.recorded)
		return error_failed(
			"the trace has no call stacks; record them with 'lever profile', or see its zones' callers with --tree");
	return error_failed(
		"no recorded stack has a function named '%s'; 'lever summary --filter' searches their names",
		name);
}

static struct error *answer(const struct arguments *arguments, struct summary *summary,
			    const struct zones_options *zones, const struct print_options *print,
			    struct result *result)
{
	const char *callers = arguments_get(arguments, "callers"),
		   *source = arguments_get(arguments, "source");
	if (callers)
		return summary_tabulate_callers(summary, callers, zones, result) ?
			       NULL :
			       unknown_function(summary, callers);
	if (source) {
		profile_tabulate_source(&summary->profile,
					&(struct source_options){ .function = source }, result);
		return result->headline ? NULL : unknown_function(summary, source);
	}
	if (summary->slowest && !summary->slowest->calls[CALLS_SLOW])
		return error_failed(
			"no trace has two whole calls of a zone named '%s'; 'lever summary' lists the zones",
			summary->slowest->zone);
	if (summary->slowest) {
		slowest_tabulate(summary->slowest, zones->top, result);
		return NULL;
	}

	if (summary->grouped)
		summary_tabulate_groups(summary, zones, result);
	size_t groups = result->tables.count;
	bool is_brief = zones->top && !print->table && !arguments_get(arguments, "top");
	summary_tabulate(summary, zones, is_brief ? BRIEF_TOP : zones->top, result);
	// The groups stand for these.
	static const char *const flat[] = { "zones", "functions", "lines", "libraries" };
	for (size_t i = 0; groups && i < ARRAY_SIZE(flat); i++) {
		struct table *table = result_table(result, flat[i]);
		if (table)
			table->for_programs = true;
	}
	return NULL;
}

static struct error *run_rank(const struct arguments *arguments, struct cluster *cluster)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));

	bool tree = arguments_get(arguments, "tree");
	CLEANUP(slowest_deinit)
	struct slowest slowest = { .catalog = &catalog,
				   .zone = arguments_get(arguments, "slowest") };
	struct print_options print;
	struct zones_options zones = {
		.order = (enum zone_order)arguments_choice(
			arguments, "sort",
			tree || arguments_get(arguments, "callers") ? ORDER_TOTAL : ORDER_SELF),
	};
	struct task task = { .import = { .catalog = &catalog,
					 .result = &result,
					 .ranks_apart = true,
					 .cluster = cluster,
					 .expect = expect,
					 .take = take } };
	summary_init(&task.summary, &catalog,
		     (tree ? ZONES_BY_PATH : 0) |
			     (arguments_get(arguments, "by-thread") ? ZONES_BY_THREAD : 0));
	task.summary.cluster = cluster;
	task.summary.slowest = slowest.zone ? &slowest : NULL;

	struct error *err = print_flags_read(arguments, &print);
	if (!err)
		err = check_one_question(arguments, cluster);
	if (!err)
		err = name_flags_read(arguments, &zones.names);
	if (!err)
		err = view_flags_read(arguments, &task.view);
	task.import.needs_start = task.view.from || task.view.to != VIEW_UNBOUNDED;
	if (cluster_is_first(cluster))
		meter_start();
	if (!err)
		err = import_paths(&task.import, arguments->operands, arguments->operand_count);
	if (!err)
		summary_gather(&task.summary);
	if (!err && cluster_is_first(cluster)) {
		zones.top = print.top;
		err = answer(arguments, &task.summary, &zones, &print, &result);
		if (!err)
			err = print_result(&result, &print);
	}
	summary_deinit(&task.summary);
	view_options_deinit(&task.view);
	name_filter_deinit(&zones.names);
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	(void)status;
	return share_run(arguments, run_rank);
}

const struct command command_summary = {
	.name = "summary",
	.operands = "TRACE...",
	.summary = "Show where the time went",
	.details =
		"A profile has the tables functions, lines, libraries, waits, locks and states.\n"
		"A function's times are CPU time, and it counts once in a sample.\n"
		"Zones of one name make one row. Self time leaves out the zones within; total\n"
		"counts a recursive zone's time once. Share is of the time that all threads\n"
		"spent in any zone: self time, or in a tree, total. Percentiles are within 1%.\n"
		"Asynchronous spans are no thread's time: they come last, and have no share.\n"
		"An unfinished zone, or one that a time range cuts, counts as far as it got,\n"
		"but stays out of min, p50 and p99 unless no whole one has its name.\n"
		"The folder of an MPI job also gets the tables causes, waits, imbalance, ranks\n"
		"and clocks: who waited for whom, and which rank and zone made them.\n",
	.flags = { flags, name_flags, view_flags, share_flags, print_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
