#include "zones/summary.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "cli/shared/share.h"
#include "import/import.h"

static const struct flag flags[] = {
	{ "tree", 0, NULL, "Show the call tree" },
	{ "by-thread", 0, NULL, "Show each thread's zones apart" },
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

static struct error *run_rank(const struct arguments *arguments, struct cluster *cluster)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));

	bool tree = arguments_get(arguments, "tree");
	struct print_options print;
	struct zones_options zones = {
		.order = (enum zone_order)arguments_choice(arguments, "sort",
							   tree ? ORDER_TOTAL : ORDER_SELF),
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

	struct error *err = print_flags_read(arguments, &print);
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
		summary_gather(&task.summary, &catalog);
	if (!err && cluster_is_first(cluster)) {
		zones.top = print.top;
		if (task.summary.grouped)
			summary_tabulate_groups(&task.summary, &zones, &result);
		summary_tabulate(&task.summary, &zones, &result);
		result_table(&result, "zones")->for_programs = task.summary.grouped != NULL;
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
	.details = "Zones of one name make one row. Self time leaves out the zones within; total\n"
		   "counts a recursive zone's time once. Share is of the time that all threads\n"
		   "spent in any zone: self time, or in a tree, total. Percentiles are within 1%.\n"
		   "An unfinished zone, or one that a time range cuts, counts as far as it got,\n"
		   "but stays out of min, p50 and p99 unless no whole one has its name.\n"
		   "The folder of an MPI job also gets the tables causes, waits, imbalance, ranks\n"
		   "and clocks: who waited for whom, and which rank and zone made them.\n",
	.flags = { flags, name_flags, view_flags, share_flags, print_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
