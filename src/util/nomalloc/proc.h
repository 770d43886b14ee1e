/* What /proc and the auxiliary vector say of a process. */
#ifndef LEVER_UTIL_NOMALLOC_PROC_H
#define LEVER_UTIL_NOMALLOC_PROC_H

#include "util/nomalloc/sys.h"

/** A process, for good: pids are used again, but not with the same start. An exec changes neither.
 */
struct process_identity {
	uint32_t pid;
	uint64_t start; // In clock ticks since boot; 0 if unknown.
};

struct process_identity lvr_proc_self(void);

struct process_status {
	char state; // 0 if there is no such process.
	pid_t parent, group;
	uint64_t start;
	uint32_t ignored_signals; // Bit 0 is for signal 1.
};

struct process_status lvr_proc_status(pid_t pid);

/**
 * The command that `variable` was set for: the furthest ancestor, or we ourselves, that was started
 * with it as we have it; or the make or ctest that set it. An interactive shell is never part of
 * it.
 */
struct process_identity lvr_proc_command(const char *variable);

/** Whether there is no such process. One that is dead but not yet reaped counts only if `strict`.
 */
bool lvr_proc_is_gone(pid_t pid, bool strict);

/** A few bits, never 0, that an exec changes and a fork does not. */
uint32_t lvr_proc_image(void);

/** Differs between machines, and between boots. 0 if unknown. */
uint64_t lvr_proc_boot(void);

/** How many seccomp filters this process runs under. Before Linux 5.9, only whether any. */
uint32_t lvr_proc_seccomp_filters(void);

/** A line of /proc/PID/maps. */
struct mapping {
	uintptr_t start, end;
	bool readable, executable, shared;
	uint64_t offset, inode;
	const char *path;
};

struct mapping lvr_proc_parse_mapping(char *line);

/**
 * Visit this process's mappings in order, until `visit` returns false. `text` is scratch, of at
 * least 2 * PATH_MAX bytes. False if they cannot be read.
 */
bool lvr_proc_each_mapping(char *text, size_t size,
			   bool (*visit)(void *context, const struct mapping *mapping),
			   void *context);

#endif
