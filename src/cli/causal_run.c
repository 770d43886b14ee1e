#include "base/progress.h"
#include "base/units.h"
#include "cli/causal_file.h"
#include "cli/flags.h"
#include "cli/meter.h"
#include "cli/print.h"
#include "control/causal/excuses.h"
#include "control/causal/user.h"
#include "control/child.h"

#include <unistd.h>

#define DEFAULT_OUTPUT "profile.coz"
#define RUNS_MAX 1000000
#define LENGTH_MIN_NS (2 * NS_PER_MS)
#define LENGTH_MAX_NS (3600 * NS_PER_S)

static const struct flag flags[] = {
	{ "output", 'o', "FILE",
	  "The profile to add to; JSON Lines if it ends in .jsonl (default: " DEFAULT_OUTPUT ")" },
	{ "engine", 0, "auto|user|kernel", "What samples and pauses the program (default: auto)" },
	{ "duration", 0, "TIME", "End the program after this long, such as 30s" },
	{ "progress", 'p', "FILE:LINE", "Count visits to this line; needs the kernel engine" },
	{ "progress-zone", 0, "NAME", "Measure this zone's throughput and latency; repeats" },
	{ "end-to-end", 0, NULL, "Measure whole runs instead of progress points" },
	{ "runs", 0, "N", "Run the command N times (default: 1)" },
	{ "fixed-line", 0, "FILE:LINE", "Try only this line; FILE may be the end of a path" },
	{ "fixed-function", 0, "NAME", "Try only this function, which may be a library's" },
	{ "fixed-zone", 0, "NAME", "Try only this zone" },
	{ "fixed-speedup", 0, "PERCENT",
	  "Try only this speedup, from 0 to 100, between baselines" },
	{ "binary-scope", 'b', "PATTERN",
	  "Look for targets in these files; % is any text, MAIN is each program; repeats (default: "
	  "programs, and libraries outside /lib and /usr/lib)" },
	{ "source-scope", 's', "PATTERN",
	  "Look for targets in these source files; repeats (default: all but the system's headers)" },
	{ "experiment-time", 0, "TIME",
	  "How long to measure each time; longer suits deep queues (default: 40ms, growing)" },
	{ "quiet", 'q', NULL, "Show no live progress" },
	{ 0 },
};

struct job {
	const struct arguments *arguments;
	struct study_options options;
	struct strings binaries, sources, zones, environment;
	char *fixed_file;
	int64_t duration_ns;
	struct causal_file file;
	struct schedule schedule;
	struct child child;
};

static void job_destroy(struct job **job)
{
	strings_deinit(&(*job)->binaries);
	strings_deinit(&(*job)->sources);
	strings_deinit(&(*job)->zones);
	strings_deinit(&(*job)->environment);
	free((*job)->fixed_file);
	free(*job);
}

static void collect(const struct arguments *arguments, const char *name, struct strings *ret)
{
	for (size_t i = 0; i < arguments->given_count; i++) {
		if (strcmp(arguments->given[i].flag->name, name) == 0)
			VECTOR_PUSH(ret, format("%s", arguments->given[i].value));
	}
}

static struct error *read_fixed(struct job *job)
{
	struct study_options *options = &job->options;
	const char *line = arguments_get(job->arguments, "fixed-line");
	const char *speedup = arguments_get(job->arguments, "fixed-speedup");
	options->scope.fixed_function = arguments_get(job->arguments, "fixed-function");
	options->fixed_zone = arguments_get(job->arguments, "fixed-zone");
	if (!!line + !!options->scope.fixed_function + !!options->fixed_zone > 1)
		return error_usage(
			"only one target can be fixed; repeated runs add to one profile");

	options->fixed_speedup = -1;
	if (speedup &&
	    (!parse_percent(speedup, &options->fixed_speedup) || options->fixed_speedup > 1))
		return error_usage("--fixed-speedup: '%s' is not a percentage from 0 to 100",
				   speedup);
	if (!line)
		return NULL;
	const char *colon = strrchr(line, ':');
	uint64_t number = 0;
	if (!colon || colon == line || !parse_count(colon + 1, UINT32_MAX, &number) || !number)
		return error_usage("--fixed-line: '%s' is not FILE:LINE, such as main.c:42", line);
	job->fixed_file = format("%.*s", (int)(colon - line), line);
	options->scope.fixed_line = (struct source_line){ job->fixed_file, (uint32_t)number };
	return NULL;
}

/** A bare number is seconds. */
static struct error *read_duration(struct job *job)
{
	const char *text = arguments_get(job->arguments, "duration");
	AUTO_FREE char *seconds = format("%ss", text ? text : "");
	job->duration_ns = INT64_MAX;
	if (text &&
	    ((!parse_ns(text, &job->duration_ns) && !parse_ns(seconds, &job->duration_ns)) ||
	     job->duration_ns <= 0))
		return error_usage("--duration: '%s' is not a time above 0, such as 30s", text);
	return NULL;
}

static struct error *read_flags(struct job *job)
{
	const struct arguments *arguments = job->arguments;
	struct study_options *options = &job->options;
	collect(arguments, "binary-scope", &job->binaries);
	collect(arguments, "source-scope", &job->sources);
	collect(arguments, "progress-zone", &job->zones);
	options->scope.binaries = &job->binaries;
	options->scope.sources = &job->sources;
	options->progress_zones = &job->zones;
	options->end_to_end = arguments_get(arguments, "end-to-end");
	options->runs = 1;

	struct error *err = read_fixed(job);
	if (!err)
		err = read_duration(job);
	if (!err)
		err = flag_read_ns(arguments, "experiment-time", &options->length_ns);
	if (!err)
		err = flag_read_count(arguments, "runs", RUNS_MAX, &options->runs);
	if (err)
		return err;
	if (!options->runs)
		return error_usage("--runs: there has to be at least 1");
	if (arguments_get(arguments, "experiment-time") &&
	    (options->length_ns < LENGTH_MIN_NS || options->length_ns > LENGTH_MAX_NS))
		return error_usage("--experiment-time: it has to be from 2ms to 1h");
	if (options->end_to_end && (job->zones.count || options->length_ns))
		return error_usage("--end-to-end measures whole runs, so --progress-zone and "
				   "--experiment-time have no part in it");
	if (arguments_choice(arguments, "engine", 0) == 2 || arguments_get(arguments, "progress"))
		return error_usage(
			"this lever has only the user engine, which cannot count visits to "
			"a line; put LEVER_PROGRESS(\"name\") there instead");
	return NULL;
}

/** The status is the last run's. A program that was ended for its time being up has not failed. */
static struct error *run_command(struct job *job, int *status)
{
	int64_t start = lvr_monotonic_ns();
	off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);
	bool timed_out = false;
	for (uint64_t run = 0; run < job->options.runs && !*status && !timed_out; run++) {
		if (run && input >= 0)
			lseek(STDIN_FILENO, input, SEEK_SET);
		progress_item(run, job->options.runs);
		struct error *err = schedule_begin_run(&job->schedule, run);
		if (err)
			return err;
		err = child_start(&job->child, job->arguments->operands, &job->environment);
		timed_out =
			!err && !child_wait_for(&job->child,
						job->duration_ns - (lvr_monotonic_ns() - start));
		schedule_end_run(&job->schedule, !err && !timed_out && !job->child.status);
		*status = job->child.status;
		if (err)
			return err;
		if (timed_out)
			child_end(&job->child);
		else if (*status && run + 1 < job->options.runs)
			say("warning: run %lu of %lu failed, so it was the last", run + 1,
			    job->options.runs);
		else if (job->child.interrupted)
			break;
	}
	return NULL;
}

static struct error *give_account(struct job *job)
{
	struct study *study = &job->schedule.study;
	CLEANUP(result_deinit) struct result result = { 0 };
	excuse_warnings(&job->schedule, &result);
	print_warnings(&result);
	if (!study->finished)
		return excuse_nothing(&job->schedule, job->arguments->operands[0]);

	size_t targets = 0;
	for (size_t i = 0; i < study->profile.targets.count; i++)
		targets += study->profile.targets.items[i].experiments.count > 0;
	AUTO_FREE char *quoted = shell_quote(job->file.path);
	say("added %s experiment%s on %zu target%s to %s (user engine, sampled by %s)",
	    show_count((int64_t)study->finished).text, plural(study->finished), targets,
	    plural(targets), job->file.path,
	    study->sampler.board->tallies[BOARD_PERF_THREADS] ? "perf" : "timers");
	if (job->options.end_to_end && job->options.runs == 1)
		say("next: one run is one experiment; repeat it, or give --runs 20");
	else
		say("next: lever causal report %s", quoted);
	return NULL;
}

static struct error *profile(struct job *job, int *status)
{
	const char *command = job->arguments->operands[0];
	AUTO_FREE char *program = child_find(command);
	if (program && program_is_static(program))
		say("warning: %s is statically linked, so only programs that it starts can be profiled",
		    command);

	job->file.engine = "user";
	struct error *err = user_engine_prepare(&job->schedule.study.sampler, &job->environment);
	if (err)
		return err;
	progress_step("looking for", "targets", 0);
	if (!arguments_get(job->arguments, "quiet"))
		meter_start();
	err = run_command(job, status);
	return err || job->file.out.error ? err : give_account(job);
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(job_destroy) struct job *job = allocate(1, sizeof(*job));
	const char *path = arguments_get(arguments, "output");
	job->arguments = arguments;
	environment_init(&job->environment);

	struct error *err = read_flags(job);
	if (!err)
		err = child_check(arguments->operands[0], status);
	if (!err)
		err = excuse_check_line(arguments->operands[0], job->options.scope.fixed_line);
	if (err)
		return err;
	child_init(&job->child);
	err = causal_file_open(&job->file, path ? path : DEFAULT_OUTPUT);
	if (err)
		return err;

	err = schedule_init(&job->schedule, &job->options, &job->file.listener, NULL);
	if (!err)
		err = profile(job, status);
	schedule_deinit(&job->schedule);
	struct error *unsaved = causal_file_close(&job->file);
	if (err && unsaved)
		error_destroy(unsaved);
	return err ? err : unsaved;
}

const struct command command_causal_run = {
	.name = "causal run",
	.operands = "-- COMMAND [ARGUMENT]...",
	.summary = "Run a program, and try what speeding parts of it up would gain",
	.details =
		"An experiment pauses everything else while a line, function or zone runs, which\n"
		"has the effect of making that faster. Callees count as part of a target.\n"
		"The program needs debug information (-g), and a measure of progress:\n"
		"LEVER_PROGRESS, LEVER_LATENCY_BEGIN and _END, coz.h's macros, --progress-zone\n"
		"or --end-to-end. Every thread and process that the command starts takes part.\n",
	.flags = { flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.runs_program = true,
	.run = run,
};
