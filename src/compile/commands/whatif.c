#include "compile/analysis/whatif.h"
#include "cli/shared/flags.h"
#include "compile/commands/study.h"
#include "util/machine.h"

#define TOP_OF_EACH_ACTION 6

// The first three are in the order of enum whatif_action.
static const struct flag flags[] = {
	{ "remove-include", 0, "FILE:HEADER,...",
	  "Weigh removing these includes together; a HEADER alone goes from all the project's files" },
	{ "precompile", 0, "HEADER,...", "Weigh precompiling this set of headers" },
	{ "split", 0, "SOURCE", "Weigh splitting this translation unit in two" },
	{ "jobs", 'j', "N", "Give wall times for this many jobs (default: as the build had)" },
	{ 0 },
};

struct task {
	struct build_study study;
	struct build_whatif whatif;
	struct whatif_savings savings;
};

static void take(struct build_study *study, void **state, struct build_trace *trace)
{
	build_whatif_add(&CONTAINER_OF(study, struct task, study)->whatif, state, trace);
}

static struct error *ask(struct task *task, const struct arguments *arguments)
{
	struct error *err = NULL;
	for (size_t i = 0; i < arguments->given_count && !err; i++) {
		const struct given *given = &arguments->given[i];
		for (enum whatif_action action = 0; action < ACTIONS; action++) {
			if (given->flag != &flags[action])
				continue;
			CLEANUP(strings_deinit) struct strings names = { 0 };
			AUTO_FREE char *list = format("%s", given->value);
			for (char *rest = list, *name;
			     (name = strsep(&rest, action == ACTION_SPLIT ? "" : ","));)
				VECTOR_PUSH(&names, format("%s", name + strspn(name, " ")));
			err = build_whatif_ask(&task->whatif, action, &names, &task->savings);
		}
	}
	return err;
}

static struct error *explain_gaps(struct task *task)
{
	const struct build_whatif *whatif = &task->whatif;
	struct result *result = &task->study.result;
	if (whatif->untimed == whatif->units.count)
		return error_failed(
			"%s: no compile here has times for its headers, which gcc cannot "
			"trace; build with clang or nvcc, or see 'lever build summary' for "
			"include sizes",
			task->study.folder.path);
	if (whatif->untimed)
		result_warn(result,
			    "%zu translation unit%s no times for headers, as from gcc; nothing is "
			    "counted as saved there",
			    whatif->untimed, whatif->untimed == 1 ? " has" : "s have");
	if (whatif->graphless)
		result_warn(
			result,
			"%zu translation unit%s no include graph, so only splitting is weighed "
			"there: traces lack the includes that a guard skipped; build with 'lever "
			"build run', or keep the sources and build.ninja or compile_commands.json",
			whatif->graphless, whatif->graphless == 1 ? " has" : "s have");
	return NULL;
}

static struct error *estimate(struct task *task, const struct arguments *arguments)
{
	struct build_study *study = &task->study;
	bool for_people =
		study->print.format == PRINT_TABLE || study->print.format == PRINT_MARKDOWN;
	struct build_whatif_options options = {
		.jobs = study->folder.jobs ? study->folder.jobs : build_plan_peak(&study->plan),
		.top_of_each_action = for_people && !arguments_get(arguments, "top"),
	};
	options.jobs = options.jobs ? options.jobs : machine_threads();
	options.top = options.top_of_each_action ? TOP_OF_EACH_ACTION : study->print.top;
	struct error *err = flag_read_count(arguments, "jobs", UINT32_MAX, &options.jobs);
	if (!err && !options.jobs)
		err = error_usage("--jobs: must be 1 or more");
	if (!err)
		err = build_study_read(study);
	if (err)
		return err;

	build_whatif_settle(&task->whatif, &study->plan);
	err = explain_gaps(task);
	if (!err)
		err = ask(task, arguments);
	if (err) {
		print_warnings(&study->result);
		return err;
	}
	options.with_useless =
		task->savings.count || (arguments_get(arguments, "top") && !options.top);
	if (!task->savings.count)
		build_whatif_suggest(&task->whatif, &task->savings);
	build_whatif_tabulate(&task->whatif, &study->plan, &task->savings, &options,
			      &study->result);
	return print_result(&study->result, &study->print);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	struct task task = { .study = { .take = take,
					.batch = { .finish = build_whatif_free_state,
						   .scans_all = true } } };
	(void)status;
	struct error *err = build_study_open(&task.study, arguments);
	build_whatif_init(&task.whatif, task.study.place);
	if (!err)
		err = estimate(&task, arguments);
	whatif_savings_deinit(&task.savings);
	build_whatif_deinit(&task.whatif);
	build_study_deinit(&task.study);
	return err;
}

const struct command command_build_whatif = {
	.name = "build whatif",
	.operands = "DIR",
	.summary = "Estimate what an edit would save in compile time",
	.details =
		"Weighs removing each include in the project's files, precompiling headers, and\n"
		"splitting the slowest translation units; or only the edits that you name. An\n"
		"include is worth only what no other path brings in. 'lever build run' records\n"
		"the graph that this needs; for other builds, lever runs the preprocessor with\n"
		"the commands in build.ninja or compile_commands.json.\n",
	.flags = { flags, build_study_flags, print_flags },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
