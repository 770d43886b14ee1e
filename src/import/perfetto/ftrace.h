/* The kernel's events come core by core, so they are held until all are there, and then sorted. */
#ifndef LEVER_IMPORT_PERFETTO_FTRACE_H
#define LEVER_IMPORT_PERFETTO_FTRACE_H

#include "import/perfetto/state.h"

#define TID_ON_CORE UINT32_MAX // Whichever thread is running on the event's core.

struct kernel_event {
	int64_t time;
	enum { KERNEL_SWITCH, KERNEL_WAKE, KERNEL_PRINT } kind;
	uint32_t cpu;
	uint32_t tid; // That leaves the core, wakes another or prints; 0 is none.
	uint32_t other; // The thread that gets the core or is woken; or the string that is printed.
	uint32_t state; // In which the first leaves, in the kernel's bits.
};

struct ftrace {
	VECTOR(struct kernel_event) events;
	struct map names; // From tids to strings.
	bool has_switches, has_losses;
};

/** The store's track for a thread, whose process is known by now if it ever will be. */
uint32_t ftrace_thread(struct perfetto *reader, uint32_t tid);

/** sched.c: add the threads' lives and waits to the store's activity. The events are in order. */
void sched_add_states(struct perfetto *reader);

#endif
