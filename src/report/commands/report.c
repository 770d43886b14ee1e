#include "causal/commands/commands.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/output.h"
#include "compile/commands/study.h"
#include "report/answers.h"
#include "report/commands/ask.h"
#include "report/commands/browser.h"
#include "report/excerpts.h"
#include "report/page.h"
#include "util/path.h"
#include "util/units.h"

#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PATH "report.html"
#define MAX_SLICES 2000000
// Base64 adds a third, which leaves room for the tables within 20 MB.
#define TIMELINE_BYTES 10000000
#define TOP_TARGETS 200

static const struct flag flags[] = {
	{ "output", 'o', "FILE", "Where to write; - is stdout (default: " DEFAULT_PATH ")" },
	{ "open", 0, NULL, "Then show it, with $BROWSER or xdg-open" },
	{ "baseline", 0, "INPUT", "Compare with this trace, folder of runs, or build" },
	{ "threshold", 0, "PCT", "With --baseline: as for 'lever diff'" },
	{ "title", 0, "TEXT", "The page's title (default: the inputs' names)" },
	{ "no-source", 0, NULL, "Leave out all source text, for sharing" },
	{ "source-dir", 0, "DIR", "Look here for source files that have moved; may be repeated" },
	{ "top", 0, "N", "Keep at most N rows of each table; 0 is all" },
	{ "max-slices", 0, "N",
	  "Merge a timeline down to N slices, whatever size that takes; 0 merges none (default: 2000000, within 14 MB)" },
	{ "align", 0, NULL, "Start every trace at 0, instead of taking them to share a clock" },
	{ "as", 0, "trace|causal|build", "What the inputs are (default: by their content)" },
	{ 0 },
};

static struct out output;

static struct error *read_flags(struct report_job *job, const char *path,
				struct strings *ret_folders)
{
	const struct arguments *arguments = job->arguments;
	if (arguments_get(arguments, "open") && strcmp(path, "-") == 0)
		return error_usage("--open needs a file to open; give -o a name");
	if (arguments_get(arguments, "threshold") && !arguments_get(arguments, "baseline"))
		return error_usage("--threshold needs --baseline");
	for (size_t i = 0; i < arguments->given_count; i++) {
		const struct given *given = &arguments->given[i];
		if (strcmp(given->flag->name, "source-dir") != 0)
			continue;
		if (!path_is_folder(given->value))
			return error_usage("--source-dir: %s is not a folder", given->value);
		VECTOR_PUSH(ret_folders, format("%s", given->value));
	}
	job->max_slices = MAX_SLICES;
	job->max_bytes = arguments_get(arguments, "max-slices") ? SIZE_MAX : TIMELINE_BYTES;
	struct error *err = flag_read_count(arguments, "max-slices", UINT32_MAX, &job->max_slices);
	job->max_slices = job->max_slices ? job->max_slices : SIZE_MAX;
	return err;
}

static struct error *check_not_input(const struct report_inputs *inputs, const char *path)
{
	struct error *err = inputs->baseline ? output_check_not(path, inputs->baseline) : NULL;
	for (int kind = 0; kind < INPUT_KINDS; kind++) {
		for (size_t i = 0; i < inputs->paths[kind].count && !err; i++)
			err = output_check_not(path, inputs->paths[kind].items[i]);
	}
	return err;
}

static struct error *add_causal(struct report_job *job)
{
	const struct strings *paths = &job->inputs.paths[INPUT_CAUSAL];
	if (!paths->count)
		return NULL;
	const struct command *command = command_find(command_causal.members, "report");
	return report_ask(job, report_begin(job, SECTION_CAUSAL, paths, NULL),
			  &(struct question){ command, .top = TOP_TARGETS, .paths = paths });
}

/** A file's name; but a folder's, such as "build/lever", says little alone. To be freed. */
static char *name_of(const char *input)
{
	char *path = strcmp(input, "-") == 0 ? format("stdin") : path_tidy(input);
	if (*path != '/' && *path != '.' && path_is_folder(path))
		return path;
	AUTO_FREE char *whole = path_is_folder(path) ? path_resolve(path) : format("%s", path);
	free(path);
	return format("%s", path_name(whole));
}

static char *choose_title(const struct arguments *arguments)
{
	if (arguments_get(arguments, "title"))
		return format("%s", arguments_get(arguments, "title"));
	size_t count = arguments->operand_count;
	AUTO_FREE char *first = name_of(arguments->operands[0]);
	AUTO_FREE char *rest =
		count == 2 ? name_of(arguments->operands[1]) : format("%zu more", count - 1);
	return count == 1 ? format("%s", first) : format("%s and %s", first, rest);
}

static struct error *compose(struct report_job *job, const char *path,
			     const struct strings *folders)
{
	struct error *err = report_inputs_read(&job->inputs, job->arguments);
	if (!err)
		err = check_not_input(&job->inputs, path);
	if (!err)
		err = add_causal(job);
	if (!err)
		err = report_add_traces(job);
	if (!err && job->may_have_gpu)
		err = report_add_gpu(job);
	if (!err && job->may_have_ticks)
		err = report_add_kernels(job);
	if (!err)
		err = report_add_builds(job);
	if (err) {
		AUTO_FREE char *message = err->message;
		err->message = report_inputs_rename(&job->inputs, message);
		return err;
	}
	job->report.title = choose_title(job->arguments);
	report_sort_sections(&job->report);
	report_choose_answers(&job->report);
	if (arguments_get(job->arguments, "no-source"))
		report_remove_source(&job->report);
	else
		report_read_excerpts(&job->report, folders);
	report_write(&output, &job->report);
	return NULL;
}

/** Sections that read the same file have the same warnings. */
static void warn_once(const struct report *report)
{
	struct report_section all = { 0 };
	for (size_t i = 0; i < report->sections.count; i++) {
		const struct strings *warnings = &report->sections.items[i]->result.warnings;
		for (size_t at = 0; at < warnings->count; at++)
			report_warn(&all, warnings->items[at]);
	}
	print_warnings(&all.result);
	result_deinit(&all.result);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	const char *path = arguments_get(arguments, "output");
	struct report_job job = { .arguments = arguments };
	CLEANUP(strings_deinit) struct strings folders = { 0 };
	(void)status;
	path = path ? path : DEFAULT_PATH;

	// The output first, so that a bad place for it costs no wait.
	struct error *err = read_flags(&job, path, &folders);
	if (!err)
		err = output_open(&output, path);
	if (err)
		return err;
	bool is_file = output.temporary[0];
	err = output_close(&output, path, compose(&job, path, &folders));
	meter_stop();
	warn_once(&job.report);
	report_deinit(&job.report);
	report_inputs_deinit(&job.inputs);

	struct stat written;
	if (!err && is_file && stat(path, &written) == 0)
		say("wrote %s (%s)", path, show_bytes((uint64_t)written.st_size).text);
	return err || !arguments_get(arguments, "open") ? err : browser_open(path);
}

const struct command command_report = {
	.name = "report",
	.operands = "INPUT... [-o FILE]",
	.summary = "Write one HTML file that shows what to fix first",
	.details =
		"An input is a trace, a causal profile or a build folder, in any mix. Traces are\n"
		"added up, as by 'lever summary', and so are profiles. The file opens from disk,\n"
		"uses no network, and appears whole or not at all. Its tables are those that the\n"
		"other commands print. A long timeline is merged to fit, and says so; the tables\n"
		"stay exact.\n",
	.flags = { flags, view_flags, build_study_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
