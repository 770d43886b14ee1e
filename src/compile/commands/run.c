#include "compile/run/run.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "compile/cccl/tus.h"
#include "compile/command.h"
#include "compile/commands/build.h"
#include "compile/run/process.h"
#include "compile/run/records.h"
#include "compile/run/shrink.h"
#include "compile/trial/trial.h"
#include "util/machine.h"
#include "util/path.h"
#include "util/units.h"

#include <unistd.h>

#define CLANG_GRANULARITY_US 500
#define REPEATS_MAX 100
#define DETAIL_MAX 180
// Unless the user gives a budget, trying edits may take as long as the build. A small build gets
// this many times as long, within these bounds.
#define TRY_TIMES_SMALL 6
#define TRY_LEAST_NS (10 * NS_PER_S)
#define TRY_SMALL_MAX_NS (120 * NS_PER_S)

static const struct flag flags[] = {
	{ "preset", 0, "NAME", "The CMake configure preset" },
	{ "build-dir", 'B', "DIR",
	  "The build folder; one of your own only gains compile_time (default: the preset's, or SOURCE/build/lever)" },
	{ "cmake-options", 0, "WORDS", "More for CMake's configure step; may be repeated" },
	{ "target", 0, "NAME", "What to build; may be repeated (default: the default target)" },
	{ "headers", 0, "GLOB",
	  "Compile a one-include source for each header that matches, ** for any depth; may be repeated" },
	{ "headers-language", 0, "c|c++|cuda",
	  "For those (default: cuda for .cuh, else the project's)" },
	{ "baseline-ref", 0, "REF",
	  "Also build this commit, in a temporary worktree, and compare" },
	{ "repeat", 0, "N", "Build each side this many times, in turn" },
	{ "jobs", 'j', "N", "Compiles at once (default: PARALLEL_LEVEL, or one a core)" },
	{ "granularity", 0, "US",
	  "Have clang leave out shorter events (default: 500; with a baseline 0, for exact counts)" },
	{ "clean", 0, "LINE", "With a COMMAND, a shell line to run before each build" },
	{ "try-budget", 0, "PCT",
	  "CPU time for trying edits, as a share of the build's (default: 100; 600 up to 2 min; 0 with a baseline or --headers)" },
	{ "skip-configure", 0, NULL, "Use the build folder as an earlier run configured it" },
	{ "skip-build", 0, NULL, "Only write the reports again, from an earlier run's traces" },
	{ "tu-csv", 0, "FILE",
	  "Where to write the line counts (default: only without a baseline)" },
	{ "no-tu-csv", 0, NULL, "Do not write them" },
	{ "prepare-perfetto", 0, NULL, "Write copies of the traces for Perfetto (the default)" },
	{ "no-prepare-perfetto", 0, NULL, "Do not write them" },
	{ "perfetto-output", 0, "DIR", "Where to write them" },
	{ "max-detail-len", 0, "N", "The longest detail in them (default: 180)" },
	{ 0 },
};

struct task {
	const struct arguments *arguments;
	struct build_recipe recipe;
	struct strings report; // The user's options for `lever build events`.
	char *traces[2]; // The baseline's, or NULL; and the current ones.
	double try_share; // Of the build's CPU time.
	uint64_t max_detail; // In the copies for Perfetto.
};

/** Whether the later of an option and its opposite is the first. */
static bool is_on(const struct arguments *arguments, const char *name, bool otherwise)
{
	for (size_t i = arguments->given_count; i-- > 0;) {
		const char *given = arguments->given[i].flag->name;
		if (strcmp(given + (strncmp(given, "no-", 3) == 0 ? 3 : 0), name) == 0)
			return strcmp(given, name) == 0;
	}
	return otherwise;
}

/** After "--" come report options, or a command and then perhaps "--" and report options. */
static struct error *split_operands(struct task *task)
{
	const struct arguments *arguments = task->arguments;
	if (arguments->before_dashes > 1)
		return error_usage("'%s' is one folder too many; put a build command after --",
				   arguments->operands[1]);
	char **word = arguments->operands + arguments->before_dashes;
	for (bool command = *word && **word != '-'; *word; word++) {
		if (command && strcmp(*word, "--") == 0)
			command = false;
		else
			build_words_add(command ? &task->recipe.command : &task->report, *word,
					NULL);
	}
	static const char *const for_cmake[] = { "preset", "cmake-options", "target", "headers" };
	for (size_t i = 0; task->recipe.command.count && i < ARRAY_SIZE(for_cmake); i++) {
		if (arguments_get(arguments, for_cmake[i]))
			return error_usage(
				"--%s is for CMake, and does not go with a build command",
				for_cmake[i]);
	}
	if (!task->recipe.command.count && arguments_get(arguments, "clean"))
		return error_usage(
			"--clean needs a build command; CMake's targets are always cleaned");
	return NULL;
}

static struct error *read_numbers(const struct arguments *arguments, struct build_recipe *recipe)
{
	const char *level = getenv("PARALLEL_LEVEL");
	recipe->repeats = 1;
	recipe->jobs = machine_threads();
	recipe->granularity = recipe->baseline_ref ? 0 : CLANG_GRANULARITY_US;
	if (level && *level && (!parse_count(level, INT32_MAX, &recipe->jobs) || !recipe->jobs))
		return error_usage("PARALLEL_LEVEL: '%s' is not a whole number above 0", level);
	struct error *err = flag_read_count(arguments, "repeat", REPEATS_MAX, &recipe->repeats);
	if (!err)
		err = flag_read_count(arguments, "jobs", INT32_MAX, &recipe->jobs);
	if (!err)
		err = flag_read_count(arguments, "granularity", INT32_MAX, &recipe->granularity);
	if (!err && (!recipe->repeats || !recipe->jobs))
		err = error_usage("--%s: must be 1 or more", recipe->jobs ? "repeat" : "jobs");
	return err;
}

static struct error *read_recipe(struct task *task)
{
	const struct arguments *arguments = task->arguments;
	struct build_recipe *recipe = &task->recipe;
	recipe->preset = arguments_get(arguments, "preset");
	recipe->headers_language = arguments_get(arguments, "headers-language");
	recipe->clean = arguments_get(arguments, "clean");
	recipe->baseline_ref = arguments_get(arguments, "baseline-ref");
	recipe->skip_configure = arguments_get(arguments, "skip-configure");
	recipe->announce = say;
	for (size_t i = 0; i < arguments->given_count; i++) {
		const struct given *given = &arguments->given[i];
		if (strcmp(given->flag->name, "cmake-options") == 0)
			build_split_words(given->value, &recipe->cmake_options);
		if (strcmp(given->flag->name, "target") == 0)
			build_words_add(&recipe->targets, given->value, NULL);
		if (strcmp(given->flag->name, "headers") == 0)
			build_words_add(&recipe->headers, given->value, NULL);
	}
	struct error *err = split_operands(task);
	if (!err)
		err = read_numbers(arguments, recipe);
	if (!err)
		err = flag_read_count(arguments, "max-detail-len", INT32_MAX, &task->max_detail);
	task->try_share = !recipe->baseline_ref && !recipe->headers.count;
	if (!err)
		err = flag_read_percent(arguments, "try-budget", &task->try_share);
	if (!err)
		err = build_recipe_locate(recipe,
					  arguments->before_dashes ? arguments->operands[0] : ".",
					  arguments_get(arguments, "build-dir"));
	if (err)
		return err;
	task->traces[0] =
		recipe->baseline_ref ? path_join(recipe->output, "baseline_raw_traces") : NULL;
	task->traces[1] = path_join(recipe->output, "raw_traces");
	return NULL;
}

/** The user typed the options of `lever build events`, so they are parsed as its own, for `use`. */
static struct error *parse_report(const struct task *task, bool only_gcc,
				  struct error *(*use)(const struct arguments *arguments))
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	// Ours come first, so that the user's overrule them.
	AUTO_FREE char *folder = path_join(task->recipe.output, "event_reports");
	build_words_add(&words, "events", task->traces[1], "-o", folder,
			task->traces[0] ? "--baseline-dir" : NULL, task->traces[0], NULL);
	if (!task->report.count)
		build_words_add(&words, "-f", only_gcc ? "total-compilation" : "file-processing",
				"-e", "-n", "15", NULL);
	for (size_t i = 0; i < task->report.count; i++)
		build_words_add(&words, task->report.items[i], NULL);

	CLEANUP(arguments_deinit) struct arguments arguments;
	bool help = false;
	struct error *err = arguments_parse(&arguments, &command_build_events, (int)words.count,
					    words.items, &help);
	if (!err && help)
		err = error_usage("see 'lever help build events' for the report's options");
	return err ? err : use(&arguments);
}

static struct error *write_tu_csv(const struct task *task, const build_record_list *records)
{
	const struct build_side *side = &task->recipe.current;
	const char *given = arguments_get(task->arguments, "tu-csv");
	AUTO_FREE char *path =
		given ? format("%s", given) : path_join(task->recipe.output, "tu_summary.csv");
	CLEANUP(build_tu_rows_deinit) build_tu_row_list rows = { 0 };
	for (size_t i = 0; i < records->count; i++) {
		const char *source = records->items[i].unit.source;
		AUTO_FREE char *graph = format("%s" BUILD_INCLUDES_SUFFIX, records->items[i].stem);
		AUTO_FREE char *kept = format("%s.ii", source);
		CLEANUP(build_includes_deinit) struct build_includes includes = { 0 };
		if (!build_includes_read(graph, &includes))
			continue;
		const char *generated = path_within(source, side->build_dir),
			   *within = path_within(source, side->root);
		struct str input = generated ? build_header_of(str_from(generated - 1)) : STR("");
		if (!generated || input.data == generated - 1)
			input = str_from(within ? within : source);
		VECTOR_PUSH(&rows,
			    (struct build_tu_row){ format("%.*s", (int)input.size, input.data),
						   includes.code_lines, format("%s", source),
						   format("%s", access(kept, F_OK) ? "" : kept) });
	}
	return build_tu_rows_write(&rows, path);
}

static struct error *write_perfetto_copies(const struct task *task)
{
	const char *given = arguments_get(task->arguments, "perfetto-output");
	AUTO_FREE char *top =
		given ? format("%s", given) : path_join(task->recipe.output, "perfetto_traces");
	struct error *err = NULL;
	for (int side = !task->traces[0]; side < 2 && !err; side++) {
		AUTO_FREE char *folder = path_join(top, !task->traces[0] ? "" :
							side		 ? "current" :
									   "baseline");
		err = build_prepare(task->traces[side], folder, NULL, task->max_detail);
	}
	return err;
}

static struct error *write_event_report(const struct task *task, const build_record_list *records)
{
	bool only_gcc = true;
	for (size_t i = 0; i < records->count; i++)
		only_gcc &= records->items[i].unit.compiler == COMPILER_GCC;
	struct error *err = parse_report(task, only_gcc && records->count, build_events_report);
	// A project need not have headers of its own, and the user did not ask about them.
	if (err && err->kind == ERROR_NO_MATCH && !task->report.count) {
		error_destroy(err);
		err = parse_report(task, true, build_events_report);
	}
	// The build was not for nothing: there is still the summary.
	if (!err || err->kind != ERROR_NO_MATCH)
		return err;
	say("warning: wrote no event report: %s", err->message);
	error_destroy(err);
	return NULL;
}

static struct error *write_reports(const struct task *task)
{
	for (int side = !task->traces[0]; side < 2; side++) {
		if (!path_is_folder(task->traces[side]))
			return error_failed(
				"%s: no earlier run left this; run without --skip-build",
				task->traces[side]);
	}
	CLEANUP(build_records_deinit) build_record_list records = { 0 };
	struct error *err = build_records_read(task->traces[1], &records);
	if (!err && is_on(task->arguments, "tu-csv", !task->traces[0]))
		err = write_tu_csv(task, &records);
	if (!err && is_on(task->arguments, "prepare-perfetto", true))
		err = write_perfetto_copies(task);
	if (!err)
		err = write_event_report(task, &records);
	if (err)
		return err;

	printf("\n");
	fflush(stdout);
	// With no options, so that these print what they do by default.
	bool compared = task->traces[0];
	struct arguments plain = { .command =
					   compared ? &command_build_diff : &command_build_summary,
				   .operands =
					   (char *[]){ task->traces[!compared],
						       compared ? task->traces[1] : NULL, NULL },
				   .operand_count = 1 + (size_t)compared };
	err = plain.command->run(&plain, &(int){ EXIT_DONE });
	AUTO_FREE char *folder = shell_quote(task->recipe.home);
	if (!err)
		say("next: lever build %s %s", task->traces[0] ? "summary" : "whatif", folder);
	return err;
}

/** Last, as plain traces are quicker to read. A folder that the user named is left as it is. */
static struct error *shrink_traces(const struct task *task)
{
	static const char *const names[] = { "raw_traces", "baseline_raw_traces", "repeats",
					     "perfetto_traces" };
	struct error *err = NULL;
	for (size_t i = 0; i < ARRAY_SIZE(names) && !err; i++) {
		AUTO_FREE char *folder = path_join(task->recipe.output, names[i]);
		err = path_is_folder(folder) ? build_shrink_traces(folder) : NULL;
	}
	return err;
}

static int64_t try_budget(const struct task *task, double build_ns)
{
	int64_t budget_ns = round_clamped(task->try_share * build_ns);
	int64_t small_ns = LESSER(round_clamped(TRY_TIMES_SMALL * build_ns), TRY_SMALL_MAX_NS);
	return arguments_get(task->arguments, "try-budget") ?
		       budget_ns :
		       GREATER(budget_ns, GREATER(small_ns, TRY_LEAST_NS));
}

/** The build is worth having even if this fails. */
static void try_edits(const struct task *task)
{
	CLEANUP(result_deinit) struct result unshown = { 0 }; // The summary has the same warnings.
	CLEANUP(build_study_deinit) struct build_study study = { 0 };
	struct error *err =
		build_study_read(&study, task->traces[1],
				 (struct build_study_options){ .for_whatif = true }, &unshown);
	if (!err) {
		build_whatif_settle(&study.whatif, &study.plan, study.place);
		int64_t budget_ns = try_budget(task, study.whatif.cpu);
		say("trying edits on copies, in up to %s of CPU time, or %s of the build's (--try-budget)",
		    show_ns(budget_ns).text,
		    show_share((double)budget_ns / GREATER(study.whatif.cpu, 1)).text);
		meter_start();
		err = trial_check_leading(&study.whatif, study.folder.path, task->recipe.jobs,
					  budget_ns);
		meter_stop();
	}
	if (err && !build_interrupted())
		say("warning: no edits were tried: %s", err->message);
	error_destroy(err);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	struct task task = { .arguments = arguments, .max_detail = DETAIL_MAX };
	struct error *err = read_recipe(&task);
	// A slip in the report's options should not wait for the end of a long build.
	if (!err)
		err = parse_report(&task, false, build_events_check);
	if (!err && !arguments_get(arguments, "skip-build"))
		err = build_recipe_run(&task.recipe);
	if (!err && task.try_share > 0 && !arguments_get(arguments, "skip-build"))
		try_edits(&task);
	if (!err && build_interrupted())
		err = error_failed("interrupted");
	if (!err)
		err = write_reports(&task);
	if (!err && task.recipe.baseline_ref)
		err = shrink_traces(&task);
	*status = build_interrupted() ? 128 + build_interrupted() : *status;
	build_recipe_deinit(&task.recipe);
	strings_deinit(&task.report);
	free(task.traces[0]);
	free(task.traces[1]);
	return err;
}

const struct command command_build_run = {
	.name = "build run",
	.operands = "[SOURCE] [-- COMMAND...] [-- REPORT...]",
	.summary = "Build a project with its compilers traced, and write the reports",
	.details = "Configures the CMake project in SOURCE (default: here) in a folder of lever's\n"
		   "own and builds it, with no edits and past any ccache. For another build\n"
		   "system, give its COMMAND.\n"
		   "REPORT is options for 'lever build events' (default: -f file-processing -e).\n"
		   "Traces and reports go in compile_time, within the build folder. Options may\n"
		   "also be written with one dash, as for CCCL's script.\n"
		   "\n"
		   "  lever build run --preset dev --baseline-ref main\n"
		   "  lever build run --headers 'include/**/*.h'\n"
		   "  lever build run -- make -j8 -- -f template-instantiation\n",
	.flags = { flags },
	.max_operands = SIZE_MAX,
	.takes_one_dash = true,
	.run = run,
};
