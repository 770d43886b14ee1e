/* What /proc says of a process that was already running, in place of perf's records of its past. */
#ifndef LEVER_PROFILE_OUTSIDE_RUNNING_H
#define LEVER_PROFILE_OUTSIDE_RUNNING_H

#include "profile/outside/tasks.h"
#include "util/error.h"

#include <sys/stat.h>

/** Executable memory of a process. */
struct running_code {
	uintptr_t start, end;
	uint64_t offset;
	const char *path; // One by which lever can open that very file, or VDSO_PATH.
	struct stat file; // Zero for the vDSO.
	bool is_program;
};

/** Call `take` with each mapping of a file that can be read, by address. False if the process's
 * cannot. */
bool running_list_code(pid_t pid, void (*take)(void *context, const struct running_code *code),
		       void *context);

/** The error is about the option --pid. */
struct error *running_add_code(struct tasks *tasks, pid_t pid);

struct tids {
	uint32_t *items; // To be freed.
	size_t count, capacity;
};

struct tids running_list_threads(pid_t pid);

/** With its name. */
struct task_thread *running_add_thread(struct tasks *tasks, pid_t pid, uint32_t tid);

/** Copy the stack of a thread that is blocked to `sample`, which has its registers. Returns the
 * size. */
size_t running_read_stack(struct perf_sample *sample, size_t room);

#endif
