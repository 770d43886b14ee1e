/* The programs that a build runs. An interrupt stops them, and leaves lever to tidy up. */
#ifndef LEVER_COMPILE_RUN_PROCESS_H
#define LEVER_COMPILE_RUN_PROCESS_H

#include "util/error.h"
#include "util/memory.h"
#include "util/nomalloc/buffer.h"

struct build_process {
	char *const *argv; // Ends with NULL.
	const char *directory; // NULL for ours.
	struct strings *environment; // Likewise.
	struct buffer *output; // Takes its stdout, and a NUL. If NULL, that goes to our stderr.
	enum { ERRORS_SHOWN, ERRORS_WITH_OUTPUT, ERRORS_DROPPED } errors;
	bool tidies; // It runs even after an interrupt, and is not told of one.
	int64_t *cpu_ns; // If set, it gets the CPU time; and several such programs may run at once.
};

/** From now on, the signals that would end lever are passed to the program at hand, and noted. */
void build_interrupts_catch(void);
void build_interrupts_release(void);

/** The signal that was noted, or 0. */
int build_interrupted(void);

/** An error unless it exits 0. */
struct error *build_process_run(const struct build_process *process);

/** Add copies of words, up to a NULL. A NULL follows the last item, so the list can be an argv. */
void build_words_add(struct strings *words, ...) __attribute__((sentinel));

#endif
