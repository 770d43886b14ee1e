#include "cli/flags.h"
#include "cli/print.h"
#include "export/perfetto.h"
#include "import/import.h"
#include "wire/chrome.h"
#include "wire/file.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum target { TARGET_JSON, TARGET_PERFETTO };

static const struct flag flags[] = {
	{ "output", 'o', "FILE", "Where to write; - is stdout" },
	{ "to", 0, "json|pftrace", "The format (default: by the end of the file's name)" },
	{ 0 },
};

static const struct {
	const char *ending;
	enum target target;
} endings[] = {
	{ ".json", TARGET_JSON },
	{ ".pftrace", TARGET_PERFETTO },
	{ ".perfetto-trace", TARGET_PERFETTO },
};

struct job {
	struct import import;
	struct trace *trace;
};

static struct error *take(struct import *import, struct trace *trace)
{
	struct job *job = CONTAINER_OF(import, struct job, import);
	if (!job->trace) {
		job->trace = trace;
		return NULL;
	}
	trace_destroy(trace);
	return error_usage("export takes one trace");
}

static struct error *choose_target(const struct arguments *arguments, const char *path,
				   enum target *ret)
{
	int target = arguments_choice(arguments, "to", -1);
	for (size_t i = 0; i < ARRAY_SIZE(endings) && target < 0; i++) {
		if (str_ends_with(str_from(path), str_from(endings[i].ending)))
			target = (int)endings[i].target;
	}
	if (target < 0)
		return error_usage("cannot tell a format from the name '%s'; end it in .json or "
				   ".pftrace, or use --to",
				   path);
	*ret = (enum target)target;
	return NULL;
}

static struct out output;

static void remove_and_die(int number)
{
	unlink(output.temporary);
	signal(number, SIG_DFL);
	raise(number);
}

static int open_output(const char *path)
{
	static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP };
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++) {
		if (signal(interruptions[i], remove_and_die) == SIG_IGN)
			signal(interruptions[i], SIG_IGN);
	}
	survive_file_size_limit();
	return strcmp(path, "-") == 0 ? lvr_out_open_fd(&output, STDOUT_FILENO) :
					lvr_out_create(&output, path);
}

static bool is_same_file(const char *a, const char *b)
{
	struct stat one, other;
	return stat(a, &one) == 0 && stat(b, &other) == 0 && one.st_dev == other.st_dev &&
	       one.st_ino == other.st_ino;
}

static struct error *write_trace(struct job *job, struct source *source, enum target target,
				 const char *path)
{
	struct result *result = job->import.result;
	struct trace *trace = job->trace;
	if (is_same_file(trace->path, path))
		return error_usage("%s is the input; choose another name for the output", path);
	int error = open_output(path);
	if (error)
		return error_failed("cannot write %s: %s", path, lvr_file_strerror(error));

	error = (target == TARGET_JSON ? lvr_chrome_write : perfetto_write)(
		&output, job->import.catalog, source, trace->losses);
	trace_report(trace, result);
	if (!catalog_track_count(job->import.catalog))
		result_warn(result, "no zones: %s", trace->why_empty);
	for (size_t i = 0; i < result->warnings.count && target == TARGET_JSON; i++)
		lvr_chrome_add_warning(&output, str_from(result->warnings.items[i]));
	if (target == TARGET_JSON)
		lvr_chrome_finish(&output);

	struct error *err = trace_error(trace, error);
	if (error)
		output.error = error;
	error = lvr_out_close(&output);
	print_warnings(result);
	if (!err && error)
		err = error_failed("cannot write %s: %s", path, lvr_file_strerror(error));
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(result_deinit) struct result result = { 0 };
	CLEANUP(view_options_deinit) struct view_options options = { 0 };
	CLEANUP(lvr_catalog_deinit) struct catalog catalog;
	must(lvr_catalog_init(&catalog));
	struct job job = { .import = { .catalog = &catalog, .result = &result, .take = take } };
	(void)status;

	const char *path = arguments_get(arguments, "output");
	if (!path)
		return error_usage("export needs -o FILE, such as -o trace.json");
	enum target target = TARGET_JSON;
	struct error *err = choose_target(arguments, path, &target);
	if (!err)
		err = view_flags_read(arguments, &options);
	if (!err)
		err = import_paths(&job.import, arguments->operands, arguments->operand_count);
	if (!err) {
		struct view view;
		view_init(&view, job.trace->source, &catalog, &options);
		err = write_trace(&job, &view.source, target, path);
	}
	trace_destroy(job.trace);
	return err;
}

const struct command command_export = {
	.name = "export",
	.operands = "TRACE -o FILE",
	.summary = "Convert a trace for another tool",
	.details = "Open a .json in chrome://tracing or ui.perfetto.dev, and a .pftrace in the\n"
		   "latter. The file appears whole or not at all.\n",
	.flags = { flags, view_flags },
	.min_operands = 1,
	.max_operands = 1,
	.run = run,
};
