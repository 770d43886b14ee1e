#include "causal/commands/file.h"
#include "causal/commands/flags.h"
#include "causal/experiments/diagnose.h"
#include "causal/experiments/user_engine.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "record/child.h"
#include "util/nomalloc/proc.h"
#include "util/progress.h"
#include "util/units.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define WATCH_NS (100 * NS_PER_MS)

struct job {
	const struct arguments *arguments;
	struct causal_options options;
	struct strings environment;
	struct kernel_engine *kernel; // NULL for the user engine.
	struct causal_file file;
	struct schedule schedule;
	struct child child;
	bool timed_out;
};

static void job_destroy(struct job **job)
{
	kernel_engine_destroy((*job)->kernel);
	causal_options_deinit(&(*job)->options);
	strings_deinit(&(*job)->environment);
	free(*job);
}

/** The status is the last run's. A program that was ended for its time being up has not failed. */
static struct error *run_command(struct job *job, int *status)
{
	int64_t start = lvr_monotonic_ns();
	uint64_t runs = job->options.study.runs;
	off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);
	int waiting = 0;
	if (runs > 1 && input < 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting)
		say("warning: only the first run gets what is piped in; redirect from a file instead");
	for (uint64_t run = 0; run < runs && !*status && !job->timed_out && !job->child.interrupted;
	     run++) {
		if (run && input >= 0)
			lseek(STDIN_FILENO, input, SEEK_SET);
		progress_item(run, runs);
		struct error *err = schedule_begin_run(&job->schedule, run);
		if (err)
			return err;
		err = child_start(&job->child, job->arguments->operands, &job->environment);
		job->timed_out =
			!err && !child_wait_for(&job->child, job->options.duration_ns -
								     (lvr_monotonic_ns() - start));
		schedule_end_run(&job->schedule, !err && !job->timed_out && !job->child.status);
		*status = job->child.status;
		if (err)
			return err;
		if (job->timed_out)
			child_end(&job->child);
		else if (*status && run + 1 < runs)
			say("warning: run %lu of %lu failed, so it was the last", run + 1, runs);
	}
	return NULL;
}

static bool any_is_running(const struct causal_options *options)
{
	bool any = options->kernel.cgroup;
	for (size_t i = 0; i < options->pids.count; i++)
		any |= !lvr_proc_is_gone(options->pids.items[i], true);
	return any;
}

/** Until the time is up, the user interrupts, or the processes have all ended. They are left alone.
 */
static struct error *watch_running(struct job *job)
{
	int64_t start = lvr_monotonic_ns();
	struct error *err = schedule_begin_run(&job->schedule, 0);
	if (err)
		return err;
	for (int64_t left; (left = job->options.duration_ns - (lvr_monotonic_ns() - start)) > 0 &&
			   any_is_running(&job->options);) {
		int number = sigtimedwait(&job->child.relayed, NULL,
					  &(struct timespec){ 0, LESSER(left, WATCH_NS) });
		if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
			break;
	}
	schedule_end_run(&job->schedule, true);
	return NULL;
}

static struct error *give_account(struct job *job)
{
	struct study *study = &job->schedule.study;
	CLEANUP(result_deinit) struct result result = { 0 };
	excuse_warnings(&job->schedule, &result);
	if (job->kernel)
		kernel_engine_report(job->kernel, &result);
	if (job->child.signal && !job->timed_out && !job->child.interrupted)
		result_warn(&result, "the program was killed by signal %d (%s)", job->child.signal,
			    strsignal(job->child.signal));
	print_warnings(&result);
	if (!study->finished) {
		struct error *err = job->kernel ? kernel_engine_excuse(job->kernel) : NULL;
		return err ? err : excuse_nothing(&job->schedule, job->options.kernel.command);
	}

	size_t targets = 0;
	for (size_t i = 0; i < study->profile.targets.count; i++)
		targets += study->profile.targets.items[i].experiments.count > 0;
	AUTO_FREE char *quoted = shell_quote(job->file.path);
	say("added %s experiment%s on %zu target%s to %s (%s engine%s)",
	    show_count((int64_t)study->finished).text, plural(study->finished), targets,
	    plural(targets), job->file.path, job->file.engine,
	    job->kernel					      ? "" :
	    study->sampler.board->tallies[BOARD_PERF_THREADS] ? ", sampled by perf" :
								", sampled by timers");
	if (job->options.study.end_to_end && job->options.study.runs == 1)
		say("next: one run is one experiment; repeat it, or give --runs 20");
	else if (job->options.study.fixed_speedup == 0)
		say("next: these are only baselines; run again with a speedup above 0");
	else
		say("next: lever causal report %s", quoted);
	return NULL;
}

static struct error *profile(struct job *job, int *status)
{
	const char *command = job->options.kernel.command;
	struct study *study = &job->schedule.study;
	AUTO_FREE char *program = job->kernel ? NULL : child_find(command);
	if (program && program_is_static(program))
		say("warning: %s is statically linked, so only programs that it starts can be profiled",
		    command);

	job->file.engine = job->kernel ? "kernel" : "user";
	struct error *err = job->kernel ?
				    kernel_engine_start(job->kernel, study, &job->options.kernel,
							&job->environment) :
				    user_engine_prepare(&study->sampler, &job->environment);
	progress_step("looking for", "targets", 0);
	if (!err && !arguments_get(job->arguments, "quiet"))
		meter_start();
	if (!err)
		err = command ? run_command(job, status) : watch_running(job);
	if (job->kernel)
		kernel_engine_stop(job->kernel);
	return err || job->file.out.error ? err : give_account(job);
}

static struct error *choose_engine(struct job *job)
{
	const struct causal_options *options = &job->options;
	struct error *why =
		options->engine == ENGINE_USER ? NULL : kernel_engine_create(&job->kernel);
	struct error *err = NULL;
	if (why && options->needs_kernel)
		err = error_failed("--%s needs the kernel engine, which cannot be used: %s",
				   options->needs_kernel, why->message);
	else if (why && options->engine == ENGINE_KERNEL)
		err = error_failed("the kernel engine cannot be used: %s", why->message);
	error_destroy(why);
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(job_destroy) struct job *job = allocate(1, sizeof(*job));
	const char *path = arguments_get(arguments, "output"), *command = arguments->operands[0];
	job->arguments = arguments;
	environment_init(&job->environment);

	struct error *err = causal_flags_read(arguments, &job->options);
	if (!err && command)
		err = child_check(command, status);
	if (!err && command)
		err = excuse_check_line(command, job->options.study.scope.fixed_line);
	if (err)
		return err;
	// Before the engine, so that the witness holds nothing of it.
	child_init(&job->child);
	err = choose_engine(job);
	if (!err)
		err = causal_file_open(&job->file, path ? path : DEFAULT_PROFILE);
	if (err)
		return err;

	err = schedule_init(&job->schedule, &job->options.study, &job->file.listener,
			    job->kernel ? kernel_engine_board(job->kernel) : NULL);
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
	.operands = "[-- COMMAND [ARGUMENT]...]",
	.summary = "Run a program, and try what speeding parts of it up would gain",
	.details =
		"An experiment pauses everything else while a line, function or zone runs, which\n"
		"has the effect of making that faster. Callees count as part of a target.\n"
		"The program needs debug information (-g), and a measure of progress:\n"
		"LEVER_PROGRESS, LEVER_LATENCY_BEGIN and _END, coz.h's macros, or an option.\n"
		"Every thread and process that the command starts takes part.\n"
		"Options marked (kernel) need the kernel engine, and so root.\n",
	.flags = { causal_flags },
	.max_operands = SIZE_MAX,
	.runs_program = true,
	.run = run,
};
