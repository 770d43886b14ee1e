#include "compile/trial/task.h"

#include "compile/run/process.h"
#include "util/machine.h"
#include "util/nomalloc/sys.h"

void trial_tasks_deinit(struct trial *trial)
{
	for (size_t i = 0; i < trial->tasks.count; i++)
		task_reset(&trial->tasks.items[i]);
	free(trial->tasks.items);
	pch_discard(trial);
}

void task_reset(struct task *task)
{
	free(task->problem);
	free(task->messages);
	task->problem = task->messages = NULL;
	task->state = TASK_WAITING;
	task->before_ns = task->after_ns = 0;
	task->changed = BUILD_NONE;
}

static bool is_idle(const struct whatif_edit *edit, const struct build_reach *reach)
{
	bool idle = edit->cuts.count;
	for (size_t i = 0; i < edit->cuts.count; i++) {
		uint32_t node = build_reach_find(reach, edit->cuts.items[i].header);
		idle &= node == BUILD_NONE || (reach->nodes[node].includer < reach->count &&
					       reach->nodes[reach->nodes[node].includer].file !=
						       edit->cuts.items[i].file);
	}
	for (size_t i = 0; i < edit->additions.count; i++)
		idle &= build_reach_find(reach, edit->additions.items[i].file) == BUILD_NONE;
	return idle;
}

void trial_plan(struct trial *trial)
{
	const struct build_whatif *whatif = trial->workshop->whatif;
	const struct whatif_edit *edit = trial->edit;
	CLEANUP(trial_tasks_deinit) struct trial old = { .tasks = trial->tasks };
	// Both are by unit.
	AUTO_FREE const struct task **passed = allocate(whatif->units.count, sizeof(struct task *));
	AUTO_FREE double *estimates = allocate(whatif->units.count, sizeof(double));
	for (size_t i = 0; i < old.tasks.count; i++) {
		if (old.tasks.items[i].state == TASK_PASSED)
			passed[old.tasks.items[i].units[0]] = &old.tasks.items[i];
	}
	for (size_t i = 0; i < edit->parts.count; i++)
		estimates[edit->parts.items[i].unit] = edit->parts.items[i].cpu;

	memset(&trial->tasks, 0, sizeof(trial->tasks));
	bool unity = edit->action == ACTION_UNITY;
	for (size_t first = 0; first < edit->parts.count;
	     first += VECTOR_LAST(&trial->tasks).count) {
		struct task task = { .count = unity ? unity_batch_size(whatif, edit, first) : 1,
				     .changed = BUILD_NONE };
		for (size_t i = 0; i < task.count; i++)
			task.units[i] = unity ? edit->units.items[first + i] :
						edit->parts.items[first].unit;
		const struct task *same = passed[task.units[0]];
		if (same && memcmp(same->units, task.units, sizeof(task.units)) == 0)
			task = *same;
		task.cpu = task.estimate = 0;
		task.idle = is_idle(edit, &whatif->units.items[task.units[0]].reach);
		for (size_t i = 0; i < task.count; i++) {
			task.cpu += whatif->units.items[task.units[i]].cpu;
			task.estimate += estimates[task.units[i]];
		}
		VECTOR_PUSH(&trial->tasks, task);
	}
}

/** The threads that run some of the tasks. */
struct shift {
	struct trial *trial;
	bool paired; // Which of them.
	bool just_one;
	size_t next;
	unsigned workers;
	bool stopped;
};

static void *work(void *argument)
{
	struct shift *shift = argument;
	struct trial *trial = shift->trial;
	unsigned worker = FETCH_ADD(&shift->workers, 1);
	for (size_t i; (i = FETCH_ADD(&shift->next, 1)) < trial->tasks.count;) {
		struct task *task = &trial->tasks.items[i];
		if (task->state != TASK_WAITING || task->paired != shift->paired)
			continue;
		if (LOAD(&shift->stopped) || build_interrupted() ||
		    workshop_left(trial->workshop) <= 0)
			break;
		if (task_is_unaffected(trial, task)) {
			task->state = TASK_PASSED;
			continue;
		}
		task_run(trial, task, worker);
		if (task->state != TASK_PASSED)
			STORE(&shift->stopped, true);
		if (shift->just_one)
			break;
	}
	return NULL;
}

struct task *trial_run(struct trial *trial)
{
	// Most edits that fail do so at once, so one goes ahead alone. A pair counts as two jobs.
	struct shift shifts[] = { { .just_one = true }, { .paired = false }, { .paired = true } };
	for (size_t i = 0; i < ARRAY_SIZE(shifts); i++) {
		size_t threads = shifts[i].just_one ?
					 1 :
					 trial->workshop->jobs / (1 + (size_t)shifts[i].paired);
		threads = LESSER(LESSER(threads, trial->tasks.count), (size_t)CREW_MAX);
		struct crew crew = { 0 };
		shifts[i].trial = trial;
		crew_start(&crew, (unsigned)GREATER(threads, (size_t)1) - 1, work, &shifts[i]);
		work(&shifts[i]);
		crew_join(&crew);
		for (size_t j = 0; j < trial->tasks.count; j++) {
			if (trial->tasks.items[j].problem)
				return &trial->tasks.items[j];
		}
	}
	return NULL;
}
