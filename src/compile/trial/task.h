/* The compiles that show whether an edit works, and what it saves. */
#ifndef LEVER_COMPILE_TRIAL_TASK_H
#define LEVER_COMPILE_TRIAL_TASK_H

#include "compile/trial/workshop.h"

enum task_state {
	TASK_WAITING,
	TASK_PASSED,
	TASK_FAILED,
	TASK_IMPOSSIBLE, // It cannot be compiled in the workshop even without the edit.
};

/** One compile of the edited project: of a unit, or of a batch of them in a unity build. */
struct task {
	uint32_t units[UNITY_BATCH];
	size_t count;
	double cpu, estimate; // What its units took in the build, and what the model says it saves.
	bool idle; // The includes that go are all of headers that its unit has read already.
	bool paired; // It is to be timed against its units as they are.

	enum task_state state;
	bool compared; // It has been found to be the same program.
	int64_t before_ns, after_ns; // The first is 0 unless it was paired.
	char *problem; // In one line, or NULL.
	char *messages; // If the compiler failed; or NULL.
	uint32_t changed; // If it compiled but to something else: the file that did; or BUILD_NONE.
};

/** One edit on trial. Starts zeroed but for the first two. */
struct trial {
	struct workshop *workshop;
	struct whatif_edit *edit;
	VECTOR(struct task) tasks;
	char *pch; // The header that has been precompiled, or NULL.
	double pch_cpu; // What that took; at the build's pace if it was timed.
};

void trial_tasks_deinit(struct trial *trial);

/** List the tasks of the edit as it is now. Those that had passed stay so. */
void trial_plan(struct trial *trial);

/** Make it wait again. */
void task_reset(struct task *task);

/**
 * Run the waiting tasks, until one does not pass, the budget is spent or lever is interrupted.
 * Returns the first that did not pass, or NULL.
 */
struct task *trial_run(struct trial *trial);

// These are in attempt.c.

/** Whether the compiler would see the very same text, as guards skipped the includes that go. */
bool task_is_unaffected(struct trial *trial, const struct task *task);

/** From any thread; `worker` is as for pair_run(). */
void task_run(struct trial *trial, struct task *task, unsigned worker);

// These are in pch.c.

/** Build the edit's precompiled header. Returns NULL, or the problem, which is to be freed. */
char *pch_build(struct trial *trial, bool timed);
void pch_discard(struct trial *trial);

/** Add the options that include the header; and those that also have its compiled form read. */
void pch_add_include(const struct whatif_unit *unit, const char *header, struct strings *ret);
void pch_add_use(const struct whatif_unit *unit, const char *header, struct strings *ret);

// These are in messages.c, for what a compiler printed.

/** Its first error, with the user's names for files. To be freed. */
char *messages_first_error(const struct workshop *workshop, const char *messages);

/** Add the file to blame for each error: the nearest one named for which `suspects` is true. */
void messages_blame(const struct workshop *workshop, const char *messages, const bool *suspects,
		    whatif_numbers *ret);

/** The name that its first error is about, without scope or arguments; to be freed. May be "". */
char *messages_subject(const char *messages);

/** Whether its first error is that a file cannot be found. */
bool messages_lack_file(const char *messages);

#endif
