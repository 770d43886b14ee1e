#include "cli/shared/flags.h"
#include "cli/shared/meter.h"
#include "util/path.h"
#include "util/progress.h"
#include "util/units.h"
#include "zones/commands/diff.h"
#include "zones/diff/folder.h"
#include "zones/diff/profiles.h"

#include <math.h>
#include <unistd.h>

#define DEFAULT_FOLDER "comparison"
#define DEFAULT_DURATION_NS (60 * NS_PER_S)
#define DEFAULT_RUNS 1000
#define DEFAULT_PROFILES 5
#define RUNS_MAX 100000
#define EXIT_INTERRUPTED (128 + SIGINT)

static const struct flag flags[] = {
	{ "output", 'o', "DIR",
	  "Where to keep the timings and traces (default: " DEFAULT_FOLDER ")" },
	{ "fail-over", 0, "PCT",
	  "Exit 1 if the program or a zone is worse, and by more than this" },
	{ "threshold", 0, "PCT",
	  "Call it a change only if it is surely this large, and settle for no change at 2.5 times this (default: 2; at most --fail-over)" },
	{ "duration", 0, "TIME",
	  "Stop timing after this long, even within a run; and likewise profiling (default: between runs, after 60s and 6 rounds)" },
	{ "runs", 0, "N", "Time each command at most N times (default: 1000)" },
	{ "warmup", 0, "N", "First run each N times, untimed (default: 1)" },
	{ "profiles", 0, "N", "Then profile each N times, to explain the change (default: 5)" },
	{ "prepare", 0, "COMMAND", "Run this before every run, untimed" },
	{ 0 },
};

struct plan {
	const char *folder;
	int64_t duration_ns; // INT64_MAX unless it was given.
	uint64_t runs, warmups, profiles;
};

static struct error *read_plan(const struct arguments *arguments, struct plan *plan)
{
	const char *folder = arguments_get(arguments, "output");
	*plan = (struct plan){ .folder = folder ? folder : DEFAULT_FOLDER,
			       .runs = DEFAULT_RUNS,
			       .warmups = 1,
			       .profiles = DEFAULT_PROFILES };
	if (arguments->operand_count != SIDES || !*arguments->operands[SIDE_BASELINE] ||
	    !*arguments->operands[SIDE_CURRENT])
		return error_usage("give two commands, each in quotes: lever compare './old input' "
				   "'./new input'");
	struct error *err = flag_read_duration(arguments, &plan->duration_ns);
	if (!err)
		err = flag_read_count(arguments, "runs", RUNS_MAX, &plan->runs);
	if (!err && !plan->runs)
		err = error_usage("--runs: it takes at least 1, and a verdict about %d",
				  ROUNDS_MIN);
	if (!err)
		err = flag_read_count(arguments, "warmup", RUNS_MAX, &plan->warmups);
	return err ? err : flag_read_count(arguments, "profiles", RUNS_MAX, &plan->profiles);
}

/** Start the clock of --duration. Returns when the default would be up. */
static int64_t begin_phase(struct runner *runner, const struct plan *plan)
{
	int64_t now = lvr_monotonic_ns();
	runner->stop = RUNNER_GOING;
	runner->deadline = add_ns(now, plan->duration_ns);
	return plan->duration_ns == INT64_MAX ? now + DEFAULT_DURATION_NS : INT64_MAX;
}

/** Adds the round unless it was cut short. */
static struct error *time_round(struct runner *runner, struct timings *timings)
{
	uint8_t coin = 0;
	if (getentropy(&coin, sizeof(coin)) != 0)
		return error_failed("cannot get a random order from the kernel");
	struct round round = { .first = timings_choose_first(timings, coin & 1) };
	const enum side order[] = { round.first, side_after(round.first) };
	for (size_t i = 0; i < SIDES; i++) {
		struct error *err = runner_run(runner, order[i], NULL);
		if (err || runner->stop)
			return err;
		round.ns[PROGRAM_WALL][order[i]] = runner->child.wall_ns;
		round.ns[PROGRAM_CPU][order[i]] = runner->child.cpu_ns;
	}
	VECTOR_PUSH(&timings->rounds, round);
	return NULL;
}

static struct error *time_both(struct runner *runner, const struct plan *plan,
			       struct diff_task *task)
{
	struct timings *timings = &task->diff.timings;
	struct error *err = NULL;
	int64_t due = begin_phase(runner, plan);
	for (uint64_t i = 0; i < SIDES * plan->warmups && !err && !runner->stop; i++) {
		progress_step("warming up", runner->commands[i % SIDES], 0);
		err = runner_run(runner, (enum side)(i % SIDES), NULL);
	}
	while (!err && !runner->stop && timings->rounds.count < plan->runs) {
		AUTO_FREE char *round =
			format("round %zu; Ctrl-C stops", timings->rounds.count + 1);
		progress_step("timing", round, 0);
		err = time_round(runner, timings);
		if (!runner->stop &&
		    timings_are_clear(timings, diff_timed_threshold(&task->options),
				      task->options.gate))
			return err;
		if (!runner->stop && timings->rounds.count >= ROUNDS_MIN &&
		    lvr_monotonic_ns() >= due)
			runner->stop = RUNNER_TIMED_OUT;
	}
	static const char *const reasons[] = { [RUNNER_GOING] = "the limit of --runs",
					       [RUNNER_TIMED_OUT] = "the limit of --duration",
					       [RUNNER_INTERRUPTED] = "your request" };
	if (err)
		return err;
	if (!timings->rounds.count)
		return error_failed("stopped at %s, before both commands had been timed",
				    reasons[runner->stop]);
	result_warn(&task->result, "stopped at %s, before both times were clear",
		    reasons[runner->stop]);
	return NULL;
}

/** Returns how many traces each side has. The timings stand without any, so a failure only warns.
 */
static size_t profile_both(struct runner *runner, const struct plan *plan, struct diff_task *task)
{
	struct program_change cpu = timings_judge(&task->diff.timings, PROGRAM_CPU, 0);
	struct profiles_plan profiles = { .folder = plan->folder,
					  .rounds = plan->profiles,
					  .due = begin_phase(runner, plan),
					  .cpu_ns = fmax(cpu.ns[SIDE_BASELINE],
							 cpu.ns[SIDE_CURRENT]) };
	size_t rounds;
	struct error *err = profiles_record(runner, &profiles, &rounds);
	if (err)
		result_warn(&task->result, "under the profiler, %s", err->message);
	else if (rounds < plan->profiles)
		result_warn(&task->result, "profiling stopped after %zu of %zu runs a side", rounds,
			    (size_t)plan->profiles);
	error_destroy(err);
	return rounds;
}

static void say_next(const struct arguments *arguments, char *const paths[SIDES])
{
	const char *threshold = arguments_get(arguments, "threshold");
	AUTO_FREE char *baseline = shell_quote(paths[SIDE_BASELINE]);
	AUTO_FREE char *current = shell_quote(paths[SIDE_CURRENT]);
	say("next: lever report %s --baseline %s%s%s", current, baseline,
	    threshold ? " --threshold " : "", threshold ? threshold : "");
}

static struct error *compare(const struct arguments *arguments, const struct plan *plan,
			     struct runner *runner, struct diff_task *task)
{
	meter_start();
	struct error *err = time_both(runner, plan, task);
	if (!err)
		err = comparison_save(plan->folder, &task->diff.timings);
	if (err)
		return err;
	size_t traces = runner->stop == RUNNER_INTERRUPTED ? 0 : profile_both(runner, plan, task);

	AUTO_FREE char *baseline = path_join(plan->folder, side_names[SIDE_BASELINE]);
	AUTO_FREE char *current = path_join(plan->folder, side_names[SIDE_CURRENT]);
	char *const paths[SIDES] = { baseline, current };
	err = traces ? diff_task_read(task, paths) : NULL;
	if (err)
		return err;
	err = diff_task_print(task, "program");
	if (traces)
		say_next(arguments, paths);
	return err;
}

static struct error *run(const struct arguments *arguments, int *status)
{
	CLEANUP(diff_task_deinit) struct diff_task task;
	struct plan plan;
	struct error *err = diff_task_init(&task, arguments);
	if (!err)
		err = read_plan(arguments, &plan);
	if (err)
		return err;
	bool was_there = path_is_folder(plan.folder);
	err = comparison_prepare(plan.folder);
	if (err)
		return err;

	CLEANUP(runner_deinit) struct runner runner;
	err = runner_init(&runner, arguments->operands, arguments_get(arguments, "prepare"));
	if (!err)
		err = compare(arguments, &plan, &runner, &task);
	if (runner.stop == RUNNER_INTERRUPTED)
		*status = EXIT_INTERRUPTED;
	if (!was_there)
		rmdir(plan.folder); // It stays unless it is empty.
	return err;
}

const struct command command_compare = {
	.name = "compare",
	.operands = "'BASE COMMAND' 'CURRENT COMMAND'",
	.summary = "Run two commands in turn until it is clear which is faster, and why",
	.details =
		"Each is a line for the shell. They are timed in rounds, in random order and with\n"
		"no profiler, until their wall and CPU times have surely changed, or surely\n"
		"differ by under 5%. Then a few profiled runs show the functions, waits and zones\n"
		"that changed. The commands get no input, their output is dropped, and one that\n"
		"fails is an error. Ctrl-C prints what is known so far.\n",
	.flags = { flags, diff_listing_flags, print_flags },
	.max_operands = SIZE_MAX,
	.run = run,
};
