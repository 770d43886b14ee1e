#include "report/report.h"
#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "cli/shared/output.h"
#include "cli/shared/print.h"
#include "report/draft.h"
#include "report/page.h"
#include "util/path.h"
#include "util/units.h"

#include <fcntl.h>
#include <math.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEFAULT_PATH "report.html"
#define MAX_SLICES 2000000
// Base64 adds a third, which leaves room for the tables within 20 MB.
#define TIMELINE_BYTES 10000000

static const struct flag flags[] = {
	{ "output", 'o', "FILE", "Where to write; - is stdout (default: " DEFAULT_PATH ")" },
	{ "open", 0, NULL, "Then show it, with $BROWSER or xdg-open" },
	{ "baseline", 0, "INPUT", "Compare with this trace, folder of runs, or build" },
	{ "threshold", 0, "PCT", "With --baseline: as for 'lever diff'" },
	{ "title", 0, "TEXT", "The page's title (default: the inputs' names)" },
	{ "no-source", 0, NULL, "Leave out all source text, for sharing" },
	{ "no-redact", 0, NULL, "Keep home folders, host names and command lines" },
	{ "source-dir", 0, "DIR", "Look here for source files that have moved; may be repeated" },
	{ "top", 0, "N", "Keep at most N rows of each table; 0 is all" },
	{ "max-slices", 0, "N",
	  "Merge a timeline down to N slices, whatever size that takes; 0 merges none (default: 2000000, within 14 MB)" },
	{ "align", 0, NULL, "Start every trace at 0, instead of taking them to share a clock" },
	{ "as", 0, "trace|causal|build", "What the inputs are (default: by their content)" },
	{ 0 },
};

/** Those that `lever build summary` has. */
static const struct flag build_flags[] = {
	{ "repo-root", 0, "DIR", "Name files relative to this (default: the build's checkout)" },
	{ "ninja-log", 0, "FILE", "Ninja's log (default: a .ninja_log in or above DIR)" },
	{ "ninja-file", 0, "FILE", "Ninja's build file (default: build.ninja beside the log)" },
	{ "run-compilers", 0, NULL,
	  "Allow the compile commands that the build's files name to be run; only for a build that you trust" },
	{ 0 },
};

static struct out output;

static struct error *read_flags(const struct arguments *arguments, struct report_draft *draft,
				const char *path, struct strings *ret_folders)
{
	if (arguments_get(arguments, "open") && strcmp(path, "-") == 0)
		return error_usage("--open needs a file to open; give -o a name");
	if (arguments_get(arguments, "threshold") && !arguments_get(arguments, "baseline"))
		return error_usage("--threshold needs --baseline");
	for (size_t i = 0; i < arguments->given_count; i++) {
		const struct given *given = &arguments->given[i];
		VECTOR_PUSH(&draft->typed,
			    (struct typed_option){ given->flag->name,
						   given->flag->value ? given->value : NULL });
		if (strcmp(given->flag->name, "source-dir") != 0)
			continue;
		if (!path_is_folder(given->value))
			return error_usage("--source-dir: %s is not a folder", given->value);
		strings_add(ret_folders, "%s", given->value);
	}
	draft->build = (struct build_study_options){
		.root = arguments_get(arguments, "repo-root"),
		.ninja_log = arguments_get(arguments, "ninja-log"),
		.ninja_file = arguments_get(arguments, "ninja-file"),
		.run_compilers = arguments_get(arguments, "run-compilers"),
	};
	draft->report.redactor = arguments_get(arguments, "no-redact") ? NULL : &draft->redactor;
	draft->has_top = arguments_get(arguments, "top");
	draft->threshold = NAN;
	draft->max_slices = MAX_SLICES;
	draft->max_bytes = arguments_get(arguments, "max-slices") ? SIZE_MAX : TIMELINE_BYTES;
	struct error *err =
		flag_read_count(arguments, "max-slices", UINT32_MAX, &draft->max_slices);
	draft->max_slices = draft->max_slices ? draft->max_slices : SIZE_MAX;
	if (!err)
		err = flag_read_count(arguments, "top", UINT32_MAX, &draft->top);
	if (!err)
		err = flag_read_percent(arguments, "threshold", &draft->threshold);
	return err ? err : view_flags_read(arguments, &draft->inputs.traces.options);
}

static struct error *read_inputs(const struct arguments *arguments, struct report_inputs *inputs)
{
	enum input_kind kind = (enum input_kind)arguments_choice(arguments, "as", INPUT_OTHER);
	const char *baseline = arguments_get(arguments, "baseline");
	struct error *err = NULL;
	for (size_t i = 0; i < arguments->operand_count && !err; i++)
		err = report_inputs_add(inputs, arguments->operands[i], kind);
	return err || !baseline ? err : report_inputs_set_baseline(inputs, baseline, kind);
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

static struct error *compose(const struct arguments *arguments, struct report_draft *draft,
			     const struct strings *folders)
{
	draft->source_folders = folders;
	struct error *err = read_inputs(arguments, &draft->inputs);
	if (!err)
		err = draft_add_sections(draft);
	if (err)
		return err;
	draft->report.title = choose_title(arguments);
	report_choose_answers(&draft->report);
	if (arguments_get(arguments, "no-source"))
		report_remove_source(&draft->report);
	else
		report_read_excerpts(&draft->report, folders);
	report_list_quoted(&draft->report);
	report_redact_tables(&draft->report);
	report_write(&output, &draft->report);
	return NULL;
}

/** Sections that read the same file have the same warnings. */
static void warn_once(const struct report *report)
{
	CLEANUP(result_deinit) struct result all = { 0 };
	for (size_t i = 0; i < report->sections.count; i++)
		result_copy_warnings(&all, &report->sections.items[i]->result);
	result_dedupe_warnings(&all);
	print_warnings(&all);
}

/** A line for each folder. */
static void say_quoted(const struct strings *files)
{
	if (files->count)
		say("quoted %zu source file%s, which --no-source would leave out:", files->count,
		    plural(files->count));
	for (size_t i = 0; i < files->count;) {
		const char *first = files->items[i];
		size_t folder = (size_t)(path_name(first) - first);
		AUTO_FREE char *line = format("%s", first);
		while (++i < files->count &&
		       path_name(files->items[i]) == files->items[i] + folder &&
		       strncmp(files->items[i], first, folder) == 0)
			format_append(&line, ", %s", files->items[i] + folder);
		say("  %s", line);
	}
}

// An opener may be the browser itself, and last for hours; one that fails does so at once.
#define PATIENCE_MS 1000
#define STEP_MS 10

/** Show a file with the first program in $BROWSER, or else xdg-open, and leave that running. */
static struct error *browser_open(const char *path)
{
	const char *chosen = getenv("BROWSER");
	AUTO_FREE char *program = chosen && *chosen ?
					  format("%.*s", (int)strcspn(chosen, ":"), chosen) :
					  format("xdg-open");
	AUTO_FREE char *absolute = path_resolve(path);

	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	must(posix_spawn_file_actions_init(&files) == 0 && posix_spawnattr_init(&attributes) == 0);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		must(posix_spawn_file_actions_addopen(&files, fd, "/dev/null", O_RDWR, 0) == 0);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	pid_t pid;
	int error = posix_spawnp(&pid, program, &files, &attributes,
				 (char *[]){ program, absolute, NULL }, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	if (error)
		return error_failed("--open: cannot run %s: %s; set BROWSER, or open %s yourself",
				    program, strerror(error), absolute);

	int status = 0;
	for (int ms = 0; ms < PATIENCE_MS && waitpid(pid, &status, WNOHANG) == 0; ms += STEP_MS)
		usleep(STEP_MS * 1000);
	return status ? error_failed("--open: %s failed; set BROWSER, or open %s yourself", program,
				     absolute) :
			NULL;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	const char *path = arguments_get(arguments, "output");
	CLEANUP(draft_deinit) struct report_draft draft = { 0 };
	CLEANUP(strings_deinit) struct strings folders = { 0 };
	whole_init(&draft.inputs.traces, arguments_get(arguments, "align"));
	(void)status;
	path = path ? path : DEFAULT_PATH;

	// The output first, so that a bad place for it costs no wait.
	struct error *err = read_flags(arguments, &draft, path, &folders);
	for (size_t i = 0; i < arguments->operand_count && !err; i++)
		err = output_check_not(path, arguments->operands[i]);
	if (!err)
		err = output_open(&output, path, report_recognize);
	if (err)
		return err;
	bool is_file = output.temporary[0];
	meter_start();
	err = output_close(&output, path, compose(arguments, &draft, &folders));
	meter_stop();
	warn_once(&draft.report);

	if (!err)
		say_quoted(&draft.report.quoted);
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
		"stay exact. A profile is also replayed, as by 'lever whatif'. Home folders, host\n"
		"names and command lines are left out, and lever lists the source that it quotes.\n",
	.flags = { flags, view_flags, build_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.run = run,
};
