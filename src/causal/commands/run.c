#include "causal/commands/ceilings.h"
#include "causal/commands/file.h"
#include "causal/commands/flags.h"
#include "causal/commands/orphans.h"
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
#include <sys/resource.h>
#include <unistd.h>

#define WATCH_NS (100 * NS_PER_MS)
#define IDLE_NS NS_PER_S

struct task {
	const struct arguments *arguments;
	struct causal_options options;
	struct strings environment;
	struct bpf_engine *kernel; // NULL for the user engine.
	struct causal_file file;
	struct schedule schedule;
	struct child child;
	struct orphans orphans;
	struct run_outcome outcome;
	int64_t began_at;
	bool timed_out;
};

static void task_destroy(struct task **task)
{
	bpf_engine_destroy((*task)->kernel);
	causal_options_deinit(&(*task)->options);
	orphans_deinit(&(*task)->orphans);
	strings_deinit(&(*task)->environment);
	free(*task);
}

static int64_t time_left(const struct task *task)
{
	return task->options.duration_ns - (lvr_monotonic_ns() - task->began_at);
}

/** Wait a moment, with no command to wait for. False if the time is up, or the user interrupts. */
static bool watch(struct task *task)
{
	int64_t left = time_left(task);
	task->timed_out = left <= 0;
	if (task->timed_out)
		return false;
	task->child.interrupted = child_is_interrupted(&task->child, LESSER(left, WATCH_NS));
	return !task->child.interrupted;
}

/**
 * Go on with what the command has left running. If the command itself got through some experiments,
 * that may be only an idle helper, such as ssh-agent; it is then followed just while it makes
 * progress, unless --duration says how long a single run is to last.
 */
static void follow_orphans(struct task *task)
{
	if (!orphans_remain(&task->orphans))
		return;
	bool while_busy = LOAD(&task->schedule.study.finished) &&
			  (task->options.duration_ns == INT64_MAX || task->options.study.runs > 1);
	uint64_t visits = schedule_visits(&task->schedule);
	int64_t visited_at = lvr_monotonic_ns();
	bool said = while_busy || task->options.duration_ns != INT64_MAX;
	while (watch(task) && orphans_remain(&task->orphans)) {
		if (visits != schedule_visits(&task->schedule)) {
			visits = schedule_visits(&task->schedule);
			visited_at = lvr_monotonic_ns();
		} else if (while_busy && lvr_monotonic_ns() - visited_at > IDLE_NS) {
			return;
		}
		if (!said)
			say("following what %s left running, until that ends; Ctrl-C ends it",
			    task->outcome.command);
		said = true;
	}
}

static void note_run(struct task *task, int64_t began_at)
{
	struct run_outcome *outcome = &task->outcome;
	outcome->runs++;
	outcome->longest_ns = GREATER(outcome->longest_ns, lvr_monotonic_ns() - began_at);
	outcome->status = task->child.status;
	outcome->ending = task->timed_out	  ? ENDED_BY_DURATION :
			  task->child.interrupted ? ENDED_BY_USER :
			  outcome->status	  ? ENDED_BY_FAILURE :
						    ENDED_ITSELF;
}

static struct error *run_once(struct task *task, uint64_t run, int *status)
{
	struct child *child = &task->child;
	struct error *err = schedule_begin_run(&task->schedule, run);
	if (err)
		return err;
	int64_t began_at = lvr_monotonic_ns();
	err = child_start(child, task->arguments->operands, &task->environment);
	bool running = !err && !orphans_wait_for_child(child, time_left(task));
	bool succeeded = !err && !running && !child->status;
	bool follows = succeeded && !child->interrupted && !task->options.study.end_to_end;
	task->timed_out = running;
	if (follows)
		follow_orphans(task);
	note_run(task, began_at);
	schedule_end_run(&task->schedule, succeeded);
	*status = child->status;
	if (task->timed_out || (follows && child->interrupted))
		orphans_end(&task->orphans, running ? child : NULL);
	return err;
}

/** The status is the last run's. A program that was ended for its time being up has not failed. */
static struct error *run_command(struct task *task, int *status)
{
	uint64_t runs = task->options.study.runs;
	off_t input = lseek(STDIN_FILENO, 0, SEEK_CUR);
	int waiting = 0;
	if (runs > 1 && input < 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting)
		say("warning: only the first run gets what is piped in; redirect from a file instead");
	orphans_init(&task->orphans);
	for (uint64_t run = 0;
	     run < runs && !*status && !task->timed_out && !task->child.interrupted; run++) {
		if (run && input >= 0)
			lseek(STDIN_FILENO, input, SEEK_SET);
		progress_item(run, runs);
		struct error *err = run_once(task, run, status);
		if (err)
			return err;
		if (*status && run + 1 < runs)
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
	struct error *err = schedule_begin_run(&task->schedule, 0);
	if (err)
		return err;
	while (any_is_running(&task->options) && watch(task))
		continue;
	note_run(task, task->began_at);
	schedule_end_run(&task->schedule, true);
	return NULL;
}

static int64_t children_cpu_ns(void)
{
	struct rusage usage = { 0 };
	getrusage(RUSAGE_CHILDREN, &usage);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
	       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
}

static struct error *explain_nothing(struct task *task)
{
	// A command that failed, or was given no time, may never have got to its uprobes.
	bool had_time =
		task->outcome.ending != ENDED_BY_FAILURE && !refusal_is_cut_short(&task->outcome);
	struct error *err = task->kernel && had_time ? bpf_engine_diagnose(task->kernel) : NULL;
	return err ? err : diagnose_nothing(&task->schedule, &task->outcome);
}

/** What the engine dropped, and what its uprobes cost, to follow the count of experiments. */
static char *engine_notes(const struct task *task)
{
	const struct study *study = &task->schedule.study;
	uint64_t dropped = task->outcome.dropped_samples;
	char *notes = format("%s", "");
	double probe_ns = 0;
	for (size_t i = 0; i < POINTS_MAX; i++)
		probe_ns = GREATER(probe_ns, study->probe_ns[i]);
	if (probe_ns > 0)
		format_append(&notes, "; a uprobe costs %s a visit",
			      show_ns((int64_t)probe_ns).text);
	if (dropped)
		format_append(&notes, "; dropped %s of %s samples while reading their code",
			      show_count((int64_t)dropped).text,
			      show_count((int64_t)(dropped + study->sampler.samples)).text);
	return notes;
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
	if (!study->finished)
		return explain_nothing(task);

	size_t targets = 0;
	for (size_t i = 0; i < study->profile.targets.count; i++)
		targets += study->profile.targets.items[i].experiments.count > 0;
	AUTO_FREE char *quoted = shell_quote(task->file.path);
	AUTO_FREE char *notes = engine_notes(task);
	say("added %s experiment%s on %zu target%s to %s (%s engine%s)%s",
	    show_count((int64_t)study->finished).text, plural(study->finished), targets,
	    plural(targets), task->file.path, task->file.engine,
	    task->kernel				  ? "" :
	    study->sampler.shm->tallies[SHM_PERF_THREADS] ? ", sampled by perf" :
							    ", sampled by timers",
	    notes);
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
	int64_t cpu_before_ns = children_cpu_ns();
	task->outcome.command = command;
	task->began_at = lvr_monotonic_ns();
	if (!err)
		err = command ? run_command(task, status) : watch_running(task);
	task->outcome.cpu_ns = children_cpu_ns() - cpu_before_ns;
	if (task->kernel) {
		bpf_engine_stop(task->kernel);
		task->outcome.dropped_samples = bpf_engine_dropped(task->kernel);
	}
	return err || task->file.error || task->file.out.error ? err : report_outcome(task);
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
	if (!err && arguments_get(arguments, "replay"))
		err = ceilings_read(arguments_get(arguments, "replay"),
				    &task->options.study.ceilings);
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
		err = causal_file_open(&task->file, path ? path : DEFAULT_PROFILE,
				       &task->schedule.study);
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
