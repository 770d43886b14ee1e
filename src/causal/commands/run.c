#include "causal/commands/file.h"
#include "causal/commands/flags.h"
#include "causal/experiments/diagnose.h"
#include "causal/experiments/user_engine.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "record/child.h"
#include "util/nomalloc/proc.h"
#include "util/path.h"
#include "util/progress.h"
#include "util/units.h"

#include <sys/ioctl.h>
#include <unistd.h>

#define WATCH_NS (100 * NS_PER_MS)

struct task {
	const struct arguments *arguments;
	struct causal_options options;
	struct strings environment;
	struct bpf_engine *kernel; // NULL for the user engine.
	struct causal_file file;
	struct schedule schedule;
	struct child child;
	bool timed_out;
};

static void task_destroy(struct task **task)
{
	bpf_engine_destroy((*task)->kernel);
	causal_options_deinit(&(*task)->options);
	strings_deinit(&(*task)->environment);
	free(*task);
}

/** The status is the last run's. A program that was ended for its time being up has not failed. */
static struct error *run_command(struct task *task, int *status)
{
	int64_t start = lvr_monotonic_ns();
	uint64_t runs = task->options.study.runs;
	off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);
	int waiting = 0;
	if (runs > 1 && input < 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting)
		say("warning: only the first run gets what is piped in; redirect from a file instead");
	for (uint64_t run = 0;
	     run < runs && !*status && !task->timed_out && !task->child.interrupted; run++) {
		if (run && input >= 0)
			lseek(STDIN_FILENO, input, SEEK_SET);
		progress_item(run, runs);
		struct error *err = schedule_begin_run(&task->schedule, run);
		if (err)
			return err;
		err = child_start(&task->child, task->arguments->operands, &task->environment);
		task->timed_out =
			!err && !child_wait_for(&task->child, task->options.duration_ns -
								      (lvr_monotonic_ns() - start));
		schedule_end_run(&task->schedule, !err && !task->timed_out && !task->child.status);
		*status = task->child.status;
		if (err)
			return err;
		if (task->timed_out)
			child_end(&task->child);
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

/** Wait until the time is up, the user interrupts, or the processes end. They get no signal. */
static struct error *watch_running(struct task *task)
{
	int64_t start = lvr_monotonic_ns();
	struct error *err = schedule_begin_run(&task->schedule, 0);
	if (err)
		return err;
	for (int64_t left; (left = task->options.duration_ns - (lvr_monotonic_ns() - start)) > 0 &&
			   any_is_running(&task->options);) {
		int number = sigtimedwait(&task->child.relayed, NULL,
					  &(struct timespec){ 0, LESSER(left, WATCH_NS) });
		if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
			break;
	}
	schedule_end_run(&task->schedule, true);
	return NULL;
}

static struct error *report_outcome(struct task *task)
{
	struct study *study = &task->schedule.study;
	CLEANUP(result_deinit) struct result result = { 0 };
	diagnose_warnings(&task->schedule, &result);
	if (task->kernel)
		bpf_engine_report(task->kernel, &result);
	if (task->child.signal && !task->timed_out && !task->child.interrupted)
		result_warn(&result, "the program was killed by signal %d (%s)", task->child.signal,
			    strsignal(task->child.signal));
	print_warnings(&result);
	if (!study->finished) {
		struct error *err = task->kernel ? bpf_engine_diagnose(task->kernel) : NULL;
		return err ? err : diagnose_nothing(&task->schedule, task->options.kernel.command);
	}

	size_t targets = 0;
	for (size_t i = 0; i < study->profile.targets.count; i++)
		targets += study->profile.targets.items[i].experiments.count > 0;
	AUTO_FREE char *quoted = shell_quote(task->file.path);
	say("added %s experiment%s on %zu target%s to %s (%s engine%s)",
	    show_count((int64_t)study->finished).text, plural(study->finished), targets,
	    plural(targets), task->file.path, task->file.engine,
	    task->kernel				  ? "" :
	    study->sampler.shm->tallies[SHM_PERF_THREADS] ? ", sampled by perf" :
							    ", sampled by timers");
	if (task->options.study.end_to_end && task->options.study.runs == 1)
		say("next: one run is one experiment; repeat it, or give --runs 20");
	else if (task->options.study.fixed_speedup == 0)
		say("next: these are only baselines; run again with a speedup above 0");
	else
		say("next: lever causal report %s", quoted);
	return NULL;
}

static struct error *profile(struct task *task, int *status)
{
	const char *command = task->options.kernel.command;
	struct study *study = &task->schedule.study;
	AUTO_FREE char *program = task->kernel ? NULL : child_find(command);
	if (program && program_is_static(program))
		say("warning: %s is statically linked, so only programs that it starts can be profiled",
		    command);

	task->file.engine = task->kernel ? "kernel" : "user";
	struct error *err = task->kernel ?
				    bpf_engine_start(task->kernel, study, &task->options.kernel,
						     &task->environment) :
				    user_engine_prepare(&study->sampler, &task->environment);
	progress_step("looking for", "targets", 0);
	if (!err && !arguments_get(task->arguments, "quiet"))
		meter_start();
	if (!err)
		err = command ? run_command(task, status) : watch_running(task);
	if (task->kernel)
		bpf_engine_stop(task->kernel);
	return err || task->file.out.error ? err : report_outcome(task);
}

static struct error *choose_engine(struct task *task)
{
	const struct causal_options *options = &task->options;
	struct error *why =
		options->engine == ENGINE_USER ? NULL : bpf_engine_create(&task->kernel);
	struct error *err = NULL;
	if (why && options->needs_kernel)
		err = error_failed("--%s needs the kernel engine, which cannot be used: %s",
				   options->needs_kernel, why->message);
	else if (why && options->engine == ENGINE_KERNEL)
		err = error_failed("the kernel engine cannot be used: %s", why->message);
	else if (why && why->kind == ERROR_BUG)
		say("warning: using the user engine, as %s", why->message);
	error_destroy(why);
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(task_destroy) struct task *task = allocate(1, sizeof(*task));
	const char *path = arguments_get(arguments, "output"), *command = arguments->operands[0];
	task->arguments = arguments;
	environment_init(&task->environment);

	struct error *err = causal_flags_read(arguments, &task->options);
	if (!err && command)
		err = child_check(command, status);
	if (!err && command)
		err = diagnose_check_line(command, task->options.study.scope.fixed_line);
	if (err)
		return err;
	// It forks a helper process, which must not inherit the engine's descriptors.
	child_init(&task->child);
	err = choose_engine(task);
	if (!err)
		err = causal_file_open(&task->file, path ? path : DEFAULT_PROFILE);
	if (err)
		return err;

	err = schedule_init(&task->schedule, &task->options.study, &task->file.listener,
			    task->kernel ? bpf_engine_shm(task->kernel) : NULL);
	if (!err)
		err = profile(task, status);
	schedule_deinit(&task->schedule);
	struct error *unsaved = causal_file_close(&task->file);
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
