/* Runs one task: compiles the edited code, perhaps against the unedited, and compares the two. */
#include "compile/run/process.h"
#include "compile/trial/pair.h"
#include "compile/trial/sameness.h"
#include "compile/trial/task.h"
#include "util/nomalloc/sys.h"

#include <unistd.h>

static const struct whatif_unit *unit_of(const struct trial *trial, uint32_t number)
{
	return &trial->workshop->whatif->units.items[number];
}

static bool is_removal(const struct trial *trial)
{
	return trial->edit->action == ACTION_REMOVE_INCLUDE;
}

/** One run of a task. */
struct attempt {
	struct trial *trial;
	struct task *task;
	const struct whatif_unit *unit; // Its first.
	char *source; // With the edit.
	char *old_object, *new_object;
	bool abandoned; // The edit has failed, so there is no point in timing the rest.
	char *old_messages; // If it does not compile without the edit.
};

static void attempt_deinit(struct attempt *attempt)
{
	unlink(attempt->old_object);
	unlink(attempt->new_object);
	free(attempt->old_object);
	free(attempt->new_object);
	free(attempt->old_messages);
	free(attempt->source);
}

static char *edited_source(struct trial *trial, const struct task *task)
{
	const struct whatif_unit *unit = unit_of(trial, task->units[0]);
	if (trial->edit->action != ACTION_UNITY)
		return format("%s%s",
			      trial->workshop->trees[is_removal(trial) ? TREE_NEW : TREE_USERS],
			      unit->command.source);
	AUTO_FREE char *text = NULL;
	for (size_t i = 0; i < task->count; i++)
		format_append(&text, "#include \"%s\"\n",
			      unit_of(trial, task->units[i])->command.source);
	return workshop_write_source(trial->workshop, unit, text);
}

static void add_edited_options(const struct attempt *attempt, struct strings *ret)
{
	const struct trial *trial = attempt->trial;
	workshop_options(trial->workshop, attempt->unit, is_removal(trial) ? TREE_NEW : TREE_USERS,
			 ret);
	if (trial->pch)
		pch_add_include(attempt->unit, trial->pch, ret);
}

/** Only a file of the project's is likely to hold the one definition of something. */
static bool may_lose_definitions(const struct attempt *attempt)
{
	const struct build_reach *reach = &attempt->unit->reach;
	AUTO_FREE bool *kept = removal_kept(reach, attempt->trial->edit);
	for (uint32_t i = 0; i < reach->count; i++) {
		if (!kept[i] &&
		    attempt->trial->workshop->whatif->files.items[reach->nodes[i].file].own)
			return true;
	}
	return false;
}

static void compile_unedited(void *argument)
{
	struct attempt *attempt = argument;
	enum tree tree = is_removal(attempt->trial) ? TREE_OLD : TREE_USERS;
	for (size_t i = 0; i < attempt->task->count && !LOAD(&attempt->abandoned); i++) {
		char *messages;
		int64_t cpu_ns = workshop_compile(attempt->trial->workshop,
						  unit_of(attempt->trial, attempt->task->units[i]),
						  tree, attempt->old_object, &messages);
		if (cpu_ns < 0) {
			attempt->old_messages = messages;
			return;
		}
		attempt->task->before_ns += cpu_ns;
		free(messages);
	}
}

static void compile_edited(struct attempt *attempt, bool to_object)
{
	const struct trial *trial = attempt->trial;
	const struct whatif_unit *unit = attempt->unit;
	CLEANUP(strings_deinit) struct strings words = { 0 };
	add_edited_options(attempt, &words);
	if (trial->pch)
		pch_add_use(unit, trial->pch, &words);
	// One compile of a unity file can name all the sources that clash.
	if (trial->edit->action != ACTION_UNITY && unit->compiler != COMPILER_NVCC)
		build_words_add(&words, "-Wfatal-errors", NULL);
	if (is_removal(trial) && whatif_is_c(unit))
		build_words_add(&words, "-Werror=implicit-function-declaration", NULL);
	if (to_object || unit->compiler == COMPILER_NVCC)
		build_words_add(&words, "-c", attempt->source, "-o", attempt->new_object, NULL);
	else
		build_words_add(&words, "-fsyntax-only", attempt->source, NULL);
	AUTO_FREE char *messages = NULL;
	attempt->task->after_ns = workshop_run(trial->workshop, &words, &messages);
	if (attempt->task->after_ns < 0) {
		STORE(&attempt->abandoned, true);
		attempt->task->messages = format("%s", messages);
	}
}

static void compile_edited_in_full(void *attempt)
{
	compile_edited(attempt, true);
}

/** Takes `problem`, and does nothing if that is NULL or the task has one. */
static void conclude(struct task *task, enum task_state state, char *problem)
{
	if (task->problem || !problem) {
		free(problem);
		return;
	}
	task->state = state;
	task->problem = problem;
}

/** That the compiler did read the edited copies, and did not read what they were to spare it. */
static void check_effect(const struct attempt *attempt, const struct fingerprint *after)
{
	const struct build_whatif *whatif = attempt->trial->workshop->whatif;
	const struct whatif_edit *edit = attempt->trial->edit;
	AUTO_FREE bool *kept = removal_kept(&attempt->unit->reach, edit);
	for (const struct whatif_include *cut = edit->cuts.items;
	     cut < edit->cuts.items + edit->cuts.count; cut++) {
		const struct file_print *file = fingerprint_find(after, cut->file);
		uint32_t node = build_reach_find(&attempt->unit->reach, cut->header);
		if (file && file->tree != TREE_NEW)
			conclude(attempt->task, TASK_IMPOSSIBLE,
				 format("the compiler finds %s itself, and not its copy",
					whatif_name(whatif, cut->file)));
		if (node != BUILD_NONE && !kept[node] && fingerprint_find(after, cut->header))
			conclude(attempt->task, TASK_FAILED,
				 format("%s would be included all the same",
					whatif_name(whatif, cut->header)));
	}
}

static void compare_expansions(const struct attempt *attempt)
{
	struct workshop *workshop = attempt->trial->workshop;
	struct task *task = attempt->task;
	CLEANUP(strings_deinit) struct strings options = { 0 };
	add_edited_options(attempt, &options);
	struct fingerprint *after =
		fingerprint_take(workshop, attempt->unit, &options, attempt->source);
	if (after && is_removal(attempt->trial))
		check_effect(attempt, after);
	for (size_t i = 0; i < task->count && !task->problem; i++) {
		const struct fingerprint *before = fingerprint_of_unit(workshop, task->units[i]);
		const char *name = unit_of(attempt->trial, task->units[i])->label.name;
		if (!before || !after) {
			conclude(task, TASK_IMPOSSIBLE,
				 format("%s cannot be preprocessed in a temporary folder", name));
			break;
		}
		uint32_t file = fingerprint_compare(workshop->whatif, before, after);
		if (file == BUILD_NONE)
			continue;
		conclude(task, TASK_FAILED,
			 format("%s would compile, but other macros would change the code of %s",
				name, whatif_name(workshop->whatif, file)));
		bool own = workshop->whatif->files.items[file].own && is_removal(attempt->trial);
		task->changed = own ? file : whatif_source_of(workshop->whatif, task->units[i]);
	}
	fingerprint_destroy(after);
}

bool task_is_unaffected(struct trial *trial, const struct task *task)
{
	const struct fingerprint *print =
		task->idle ? fingerprint_of_unit(trial->workshop, task->units[0]) : NULL;
	for (size_t i = 0; print && i < trial->edit->cuts.count; i++) {
		const struct file_print *header =
			fingerprint_find(print, trial->edit->cuts.items[i].header);
		if (header && header->repeats)
			return false;
	}
	return print;
}

void task_run(struct trial *trial, struct task *task, unsigned worker)
{
	struct workshop *workshop = trial->workshop;
	const struct whatif_unit *unit = unit_of(trial, task->units[0]);
	CLEANUP(attempt_deinit)
	struct attempt attempt = { trial,
				   task,
				   unit,
				   edited_source(trial, task),
				   workshop_name(workshop, ".o"),
				   workshop_name(workshop, ".o"),
				   false,
				   NULL };
	bool by_symbols = is_removal(trial) && may_lose_definitions(&attempt);
	// The build's own object is the one to compare with, if it is of the same kind.
	bool paired = task->paired || (by_symbols && (workshop_differs_on_copies(unit) ||
						      !sameness_is_object(unit->command.object)));
	if (paired)
		pair_run((struct pair_side){ compile_unedited, &attempt, task->cpu },
			 (struct pair_side){ compile_edited_in_full, &attempt,
					     task->cpu - task->estimate },
			 worker);
	else
		compile_edited(&attempt, by_symbols || trial->edit->action == ACTION_UNITY);

	task->state = TASK_PASSED;
	if (attempt.old_messages)
		conclude(task, TASK_IMPOSSIBLE,
			 messages_first_error(workshop, attempt.old_messages));
	if (task->messages)
		conclude(task, messages_lack_file(task->messages) ? TASK_IMPOSSIBLE : TASK_FAILED,
			 messages_first_error(workshop, task->messages));
	if (task->problem || task->compared)
		return;
	compare_expansions(&attempt);
	AUTO_FREE char *change =
		by_symbols ?
			sameness_compare_objects(paired ? attempt.old_object : unit->command.object,
						 attempt.new_object) :
			NULL;
	if (change && !task->problem) {
		conclude(task, TASK_FAILED,
			 format("%s would compile, but %s", unit->label.name, change));
		task->changed = unit->reach.nodes[0].file;
	}
	task->compared = !task->problem;
}
