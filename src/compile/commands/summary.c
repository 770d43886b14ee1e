#include "compile/analysis/summary.h"
#include "cli/shared/share.h"
#include "compile/analysis/steps.h"
#include "compile/commands/study.h"

#define TOP_FOR_A_SCREEN 5
#define TOP_OF_SYMBOLS 3
#define STEPS_FOR_A_SCREEN 8

static const struct flag flags[] = {
	{ "sort", 0, "total|self", "What to rank headers and symbols by (default: total)" },
	{ 0 },
};

struct task {
	struct build_study study;
	struct build_summary summary;
};

static void take(struct build_study *study, void **state, struct build_trace *trace)
{
	build_summary_add(&CONTAINER_OF(study, struct task, study)->summary, state, trace);
}

/** Keep fewer of the tables that matter less, and leave out the lines that count the rest. */
static void fit_screen(struct result *result)
{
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

static struct error *summarise(struct task *task, const struct arguments *arguments)
{
	struct build_study *study = &task->study;
	struct error *err = build_study_read(study);
	if (err)
		return err;
	build_summary_gather(&task->summary, study->batch.cluster);
	if (!cluster_is_first(study->batch.cluster))
		return NULL;
	bool screen = study->print.format == PRINT_TABLE && !study->print.table &&
		      !arguments_get(arguments, "top");
	struct build_summary_options options = { screen ? TOP_FOR_A_SCREEN : study->print.top,
						 arguments_choice(arguments, "sort", 0),
						 build_shorten };
	build_summary_tabulate(&task->summary, &options, &study->result);
	AUTO_FREE char *steps = build_steps_tabulate(&study->plan, options.top, &study->result);
	AUTO_FREE char *compiles = study->result.headline;
	study->result.headline =
		format("%s%s%s%s", compiles, steps ? "\n" : "", steps ? steps : "",
		       screen ? "\nThese are the top of each list; --top N shows more." : "");
	if (screen)
		fit_screen(&study->result);
	return print_result(&study->result, &study->print);
}

static struct error *run_rank(const struct arguments *arguments, struct cluster *cluster)
{
	struct task task = { .study = { .take = take,
					.batch = { .finish = build_summary_free_state,
						   .cluster = cluster } } };
	struct error *err = cluster_agree(cluster, build_study_open(&task.study, arguments));
	build_summary_init(&task.summary, task.study.place);
	if (!err)
		err = summarise(&task, arguments);
	build_summary_deinit(&task.summary);
	build_study_deinit(&task.study);
	return err;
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
