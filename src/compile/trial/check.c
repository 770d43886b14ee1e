#include "compile/trial/check.h"

#include "compile/advice/steps.h"
#include "compile/run/process.h"
#include "compile/trial/repair.h"
#include "util/path.h"

#include <math.h>

// What checking a unit takes, as shares of its time: to parse it, and to preprocess it twice.
#define PARSE_SHARE 0.6
#define COMPARE_SHARE 0.15
// If more of its units than this cannot use a precompiled header, the fault is the header's.
#define SKIPPED_SHARE_MAX 0.25
// Rounds go on until their mean has this standard error, as a share of the build's CPU time.
#define ROUNDS_ERROR 0.005
#define ROUNDS_MIN 2
#define ROUNDS_MAX 6

/** Takes `problem`, which may be NULL. */
static void decide(struct whatif_edit *edit, enum whatif_outcome outcome, char *problem)
{
	free(edit->problem);
	edit->outcome = outcome;
	edit->problem = problem;
}

/** The problem if a line to be removed is no longer that include; to be freed. */
static char *check_cuts(const struct build_whatif *whatif, const struct whatif_edit *edit)
{
	for (const struct whatif_include *cut = edit->cuts.items;
	     cut < edit->cuts.items + edit->cuts.count; cut++) {
		CLEANUP(strings_deinit) struct strings lines = { 0 };
		whatif_read_lines(whatif->files.items[cut->file].path, &lines);
		const char *line =
			cut->line && cut->line <= lines.count ? lines.items[cut->line - 1] : "";
		if (!whatif_is_editable(whatif, cut->file))
			return format("%s is generated, precompiled or not the project's",
				      whatif_name(whatif, cut->file));
		if (!strstr(line, "include") ||
		    !strstr(line, path_name(whatif->files.items[cut->header].path)))
			return format(
				"%s:%u does not include that header by name; has it changed since the build?",
				whatif_name(whatif, cut->file), cut->line);
	}
	return NULL;
}

/** Make the edit on the copies. Returns NULL, or the problem, which is to be freed. */
static char *make_removal(struct trial *trial)
{
	const struct build_whatif *whatif = trial->workshop->whatif;
	char *problem = check_cuts(whatif, trial->edit);
	struct error *err = NULL;
	for (size_t i = 0; i < trial->tasks.count && !problem && !err; i++) {
		if (trial->tasks.items[i].state == TASK_WAITING)
			err = workshop_copy_unit(
				trial->workshop,
				&whatif->units.items[trial->tasks.items[i].units[0]]);
	}
	if (!problem && !err)
		err = workshop_apply(trial->workshop, trial->edit, false);
	if (err)
		problem = format("%s", err->message);
	error_destroy(err);
	return problem;
}

static double cost_of_checking(const struct trial *trial)
{
	double cost = trial->pch ? 0 : trial->edit->once;
	for (const struct task *task = trial->tasks.items;
	     task < trial->tasks.items + trial->tasks.count; task++) {
		if (task->state == TASK_WAITING && !task->idle)
			cost += trial->workshop->whatif->units.items[task->units[0]].start_up +
				COMPARE_SHARE * task->cpu +
				(task->cpu - task->estimate) *
					(trial->edit->action == ACTION_UNITY ? 1 : PARSE_SHARE);
	}
	return cost;
}

static double cost_of_pairing(const struct trial *trial, const struct task *task)
{
	return task->cpu + (trial->edit->action == ACTION_UNITY ?
				    0 :
				    (task->cpu - task->estimate) * (1 - PARSE_SHARE));
}

/** Choose tasks to time, evenly from among those that save something. */
static void choose_pairs(struct trial *trial, double timing_ns)
{
	struct task *first = trial->tasks.items, *end = first + trial->tasks.count;
	double all = 0;
	for (const struct task *task = first; task < end; task++) {
		timing_ns -= task->before_ns ? cost_of_pairing(trial, task) : 0;
		all += task->state == TASK_WAITING && task->estimate != 0 ?
			       cost_of_pairing(trial, task) :
			       0;
	}
	double share = fmin(timing_ns, workshop_left(trial->workshop) - cost_of_checking(trial)) /
		       fmax(all, 1);
	double due = 0.5;
	for (struct task *task = first; task < end; task++) {
		if (task->state != TASK_WAITING || task->estimate == 0)
			continue;
		due += share;
		task->paired = due >= 1;
		due -= task->paired;
	}
}

/** The build's CPU time for each nanosecond that the same compiles take now. */
static double pace_of(const struct trial *trial)
{
	double then = 0, now = 0;
	for (const struct task *task = trial->tasks.items;
	     task < trial->tasks.items + trial->tasks.count; task++) {
		const struct whatif_unit *unit =
			&trial->workshop->whatif->units.items[task->units[0]];
		if (!task->before_ns ||
		    (trial->edit->cuts.count && workshop_differs_on_copies(unit)))
			continue;
		then += task->cpu;
		now += (double)task->before_ns;
	}
	return now > 0 ? then / now : 1;
}

/** At the build's pace. Tasks that were not timed are taken to be off the model as the others are.
 */
static double saving_of(const struct trial *trial)
{
	double pace = pace_of(trial), saving = -trial->pch_cpu;
	double error = 0, timed = 0, untimed = 0;
	for (const struct task *task = trial->tasks.items;
	     task < trial->tasks.items + trial->tasks.count; task++) {
		if (task->before_ns) {
			double saved = pace * (double)(task->before_ns - task->after_ns);
			saving += saved;
			error += saved - task->estimate;
			timed += fabs(task->estimate);
		} else if (trial->edit->action == ACTION_UNITY) { // It was compiled in full.
			saving += task->cpu - pace * (double)task->after_ns;
		} else {
			saving += task->estimate;
			untimed += fabs(task->estimate);
		}
	}
	return saving + (timed > 0 ? error * untimed / timed : 0);
}

static void correct(const struct trial *trial)
{
	struct whatif_edit *edit = trial->edit;
	for (size_t i = 0; i < trial->tasks.count; i++)
		edit->timed_units +=
			trial->tasks.items[i].before_ns ? trial->tasks.items[i].count : 0;
	edit->once = trial->pch_cpu;
	whatif_edit_correct(trial->workshop->whatif, edit, saving_of(trial));
}

/** Have the tasks that read a file run again; or all of them, for BUILD_NONE. */
static void recall_tasks(struct trial *trial, uint32_t file)
{
	for (struct task *task = trial->tasks.items; task < trial->tasks.items + trial->tasks.count;
	     task++) {
		const struct build_reach *reach =
			&trial->workshop->whatif->units.items[task->units[0]].reach;
		if (file == BUILD_NONE || build_reach_find(reach, file) != BUILD_NONE) {
			task_reset(task);
			task->compared = false;
		}
	}
}

static bool mend_removal(struct trial *trial, const struct task *failed)
{
	uint32_t file = repair_removal(trial, failed);
	if (file != BUILD_NONE)
		recall_tasks(trial, file);
	return file != BUILD_NONE;
}

/** Leave out the sources that clash with others. */
static bool mend_unity(struct trial *trial, const struct task *failed)
{
	const struct build_whatif *whatif = trial->workshop->whatif;
	AUTO_FREE bool *members = allocate(whatif->files.count, sizeof(bool));
	for (size_t i = 0; i < failed->count; i++)
		members[whatif_source_of(whatif, failed->units[i])] = true;
	whatif_numbers blamed = { 0 };
	if (failed->messages)
		messages_blame(trial->workshop, failed->messages, members, &blamed);
	if (!blamed.count)
		VECTOR_PUSH(&blamed,
			    failed->changed != BUILD_NONE ?
				    failed->changed :
				    whatif_source_of(whatif, failed->units[failed->count - 1]));
	for (size_t i = 0; i < failed->count; i++) {
		if (whatif_numbers_have(&blamed, whatif_source_of(whatif, failed->units[i])))
			whatif_edit_skip(trial->edit, failed->units[i]);
	}
	free(blamed.items);
	return true;
}

/** Leave out the unit that `failed`; or, if that is NULL or many have, the project's own headers.
 */
static bool mend_precompile(struct trial *trial, const struct task *failed, size_t skipped_at_first)
{
	const struct build_whatif *whatif = trial->workshop->whatif;
	struct whatif_edit *edit = trial->edit;
	double skipped = (double)(edit->skipped.count - skipped_at_first);
	bool has_own = false;
	for (size_t i = 0; i < edit->headers.count; i++)
		has_own |= whatif->files.items[edit->headers.items[i]].own && !edit->asked;
	if (failed && (!has_own || skipped <= SKIPPED_SHARE_MAX * (double)edit->units.count)) {
		whatif_edit_skip(edit, failed->units[0]);
		return true;
	}
	if (!has_own)
		return false;
	while (edit->skipped.count > skipped_at_first)
		VECTOR_PUSH(&edit->units, edit->skipped.items[--edit->skipped.count]);
	precompile_choose(whatif, edit, false);
	recall_tasks(trial, BUILD_NONE);
	pch_discard(trial);
	return true;
}

/** Run the tasks that wait, and decide on the edit by them. Returns any that failed. */
static const struct task *run_waiting(struct trial *trial)
{
	struct whatif_edit *edit = trial->edit;
	bool to_precompile = edit->action == ACTION_PRECOMPILE && !trial->pch;
	bool timed = false;
	for (size_t i = 0; i < trial->tasks.count; i++)
		timed |= trial->tasks.items[i].paired;
	char *problem = edit->cuts.count ? make_removal(trial) :
			to_precompile	 ? pch_build(trial, timed) :
					   NULL;
	if (problem) {
		decide(edit, to_precompile ? EDIT_FAILS : EDIT_UNTRIED, problem);
		return NULL;
	}
	const struct task *failed = trial_run(trial);
	decide(edit, EDIT_COMPILES, NULL);
	for (size_t i = 0; i < trial->tasks.count; i++) {
		if (trial->tasks.items[i].state == TASK_WAITING)
			decide(edit, EDIT_UNTRIED, format("the budget ran out"));
	}
	if (failed)
		decide(edit, failed->state == TASK_FAILED ? EDIT_FAILS : EDIT_UNTRIED,
		       format("%s", failed->problem));
	return failed;
}

static void finish(struct trial *trial)
{
	error_destroy(workshop_apply(trial->workshop, trial->edit, true));
	trial_tasks_deinit(trial);
}

/** False if that does not leave it worth having. */
static bool mend(struct trial *trial, const struct task *failed, size_t skipped_at_first)
{
	const struct build_whatif *whatif = trial->workshop->whatif;
	struct whatif_edit *edit = trial->edit;
	if (!(edit->action == ACTION_PRECOMPILE ? mend_precompile(trial, failed, skipped_at_first) :
	      edit->action == ACTION_UNITY	? mend_unity(trial, failed) :
						  mend_removal(trial, failed)))
		return false;
	whatif_edit_estimate(whatif, edit);
	if (edit->asked)
		return edit->parts.count > (edit->action == ACTION_UNITY);
	return edit->cpu > TRIAL_LEAST_SHARE * whatif->cpu;
}

void check_edit(struct workshop *workshop, struct whatif_edit *edit, double timing_ns)
{
	CLEANUP(finish) struct trial trial = { .workshop = workshop, .edit = edit };
	const size_t skipped_at_first = edit->skipped.count;
	AUTO_FREE char *first_problem = NULL;
	for (const struct task *failed; !build_interrupted();) {
		trial_plan(&trial);
		if (cost_of_checking(&trial) > workshop_left(workshop)) {
			decide(edit, EDIT_UNTRIED,
			       format("it would take more than the budget had left"));
			break;
		}
		choose_pairs(&trial, timing_ns);
		failed = run_waiting(&trial);
		if (edit->outcome != EDIT_FAILS)
			break;
		if (!first_problem)
			first_problem = format("%s", edit->problem);
		if (!mend(&trial, failed, skipped_at_first)) {
			decide(edit, EDIT_FAILS, format("%s", first_problem));
			break;
		}
	}
	if (edit->outcome == EDIT_COMPILES)
		correct(&trial);
}

void check_edit_as_it_is(struct workshop *workshop, struct whatif_edit *edit)
{
	CLEANUP(finish) struct trial trial = { .workshop = workshop, .edit = edit };
	trial_plan(&trial);
	run_waiting(&trial);
}

void check_measure(struct workshop *workshop, struct whatif_edit *edit)
{
	CLEANUP(finish) struct trial trial = { .workshop = workshop, .edit = edit };
	trial_plan(&trial);
	double sum = 0, squares = 0, error = INFINITY;
	for (int rounds = 1; rounds <= ROUNDS_MAX && error > ROUNDS_ERROR * workshop->whatif->cpu;
	     rounds++) {
		for (size_t i = 0; i < trial.tasks.count; i++) {
			task_reset(&trial.tasks.items[i]);
			trial.tasks.items[i].paired = true;
		}
		pch_discard(&trial);
		run_waiting(&trial);
		if (edit->outcome != EDIT_COMPILES) {
			edit->measured = NAN;
			return;
		}
		double saving = saving_of(&trial);
		sum += saving;
		squares += saving * saving;
		edit->measured = sum / rounds;
		if (rounds >= ROUNDS_MIN)
			error = sqrt(fmax(squares - sum * edit->measured, 0) / (rounds - 1) /
				     rounds);
	}
}
