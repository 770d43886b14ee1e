/* The command's threads and processes, and the code that each has mapped, as perf reports them. */
#ifndef LEVER_PROFILE_OUTSIDE_TASKS_H
#define LEVER_PROFILE_OUTSIDE_TASKS_H

#include "profile/code_index.h"
#include "profile/outside/perf_events.h"
#include "symbols/address_space.h"
#include "util/nomalloc/map.h"

struct task_thread {
	uint64_t tid;
	uint32_t pid;
	char name[16];
	// Where perf may not sample the kernel:
	bool was_sampled; // Since its time there was last read.
	int64_t running_ns,
		running_since; // By its switches. The second is 0 while it is off its core.
	int64_t sampled_ns;
	int64_t kernel_ns; // That time.
};

struct task_process {
	uint64_t pid;
	uint32_t threads;
	const char *program; // Its path, or NULL.
	struct address_space ranges;
};

/** Starts zeroed, but for `code`. */
struct tasks {
	struct code_index *code;
	struct map threads, processes;
	struct intern file_keys;
	VECTOR(struct code_file *) files;
};

void tasks_deinit(struct tasks *tasks);

/**
 * Take note of a record of a fork, an exec, a new name, a mapping or an exit. Ignore any other. If
 * it is news of a thread, this fills `ret` in but for its time, and returns true.
 */
bool tasks_update(struct tasks *tasks, const struct perf_record *record, struct task_event *ret);

/** These add one if it is unknown. The result holds until the next is added or removed. */
struct task_thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid);
struct task_process *tasks_process(struct tasks *tasks, uint32_t pid);

/** What is at an address of a process. It may load the file, and make its tables. */
struct code_facts tasks_look_up(struct tasks *tasks, const struct task_process *process,
				uintptr_t address);

struct mapped_code {
	uintptr_t start, end;
	uintptr_t bias; // What an address is above that as linked.
	uint32_t module; // Or SLOT_NONE.
};

/** One of a process's `ranges`. */
struct mapped_code tasks_mapped_code(struct tasks *tasks, const struct task_process *process,
				     size_t number);

/** A mapping from before perf was looking. */
struct running_code;
void tasks_add_code(struct tasks *tasks, uint32_t pid, const struct running_code *code);

#endif
