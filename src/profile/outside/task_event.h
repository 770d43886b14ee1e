/* What the kernel says has happened to a thread. */
#ifndef LEVER_PROFILE_OUTSIDE_TASK_EVENT_H
#define LEVER_PROFILE_OUTSIDE_TASK_EVENT_H

#include <stdint.h>

enum switch_kind { SWITCH_IN, SWITCH_BLOCKED, SWITCH_PREEMPTED };

struct task_switch {
	int64_t time;
	uint32_t tid;
	uint32_t kind; // enum switch_kind
};

enum task_change {
	TASK_FORKED,
	TASK_EXECED,
	TASK_RENAMED,
	TASK_EXITED,
	TASK_FOUND /* It was there before. */
};

/** Its pointers are borrowed, for the call that it is passed to. */
struct task_event {
	int64_t time;
	enum task_change change;
	uint32_t pid, tid;
	uint32_t creator; // Of one that was forked: a thread's id.
	const char *name;
	const char *program; // The path of the process's own file, or NULL.
};

#endif
