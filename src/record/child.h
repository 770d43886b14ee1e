/* Runs the user's command as if lever were not there: same stdio, signals and exit status. */
#ifndef LEVER_RECORD_CHILD_H
#define LEVER_RECORD_CHILD_H

#include "util/error.h"
#include "util/memory.h"

#include <signal.h>
#include <stdint.h>

/** NAME=VALUE strings for the command, starting as a copy of ours. */
void environment_init(struct strings *environment);
void environment_set(struct strings *environment, const char *name, const char *value);

/** Put `value` before what a colon-separated variable already holds. */
void environment_prepend(struct strings *environment, const char *name, const char *value);

/** Have the command load an agent, keeping the user's own preloads. */
struct error *environment_preload(struct strings *environment, const char *agent);

/** As a shell would report it: 127 if `command` is not found, 126 if it cannot be run, else 0. */
struct error *child_check(const char *command, int *ret_status);

/** The file that `command` would run, or NULL. To be freed. */
char *child_find(const char *command);

struct child {
	pid_t pid;
	sigset_t original_mask, relayed;
	int witness; // A socket to it, or -1.
	int status; // As a shell would give it.
	int signal; // That ended it, or 0.
	bool interrupted; // The user has asked lever to stop.
	const int *streams; // Descriptors for its stdin, stdout and stderr; NULL leaves it ours.
	int64_t started_at;

	// Once it has ended. The last two include the descendants that it waited for.
	int64_t wall_ns, cpu_ns;
	int64_t preemptions; // How often another thread took the core from one of its own.
};

/**
 * Block the signals that are to be passed on, and those that a failed write raises. Call it before
 * starting threads. They stay blocked, so that a second Ctrl-C cannot cut the tidying short.
 */
void child_init(struct child *child);

struct error *child_start(struct child *child, char *const *argv, struct strings *environment);

/** Pass signals on until the command ends. */
void child_wait(struct child *child);

/** The same for at most `ns`. False if it is still running. */
bool child_wait_for(struct child *child, int64_t ns);

/** While no command runs: wait for `ns`, under a second, or until the user asks lever to stop. */
bool child_is_interrupted(const struct child *child, int64_t ns);

/** Ask the command and its descendants to end, make them if they do not, and wait for it. */
void child_end(struct child *child);

#endif
