/* What a uprobe costs on this machine, by a trial on code of lever's own. */
#ifndef LEVER_CAUSAL_EXPERIMENTS_BPF_TRAP_H
#define LEVER_CAUSAL_EXPERIMENTS_BPF_TRAP_H

#include "causal/experiments/bpf_load.h"

/** The kernel emulates a few instructions. Any other it steps through, which takes a second trap.
 */
enum trap_kind { TRAP_EMULATED, TRAP_STEPPED, TRAP_KINDS };

/**
 * The kind of the instruction at `*offset` in a file. That moves past one that only marks where a
 * function starts, since the next may be cheaper.
 */
enum trap_kind trap_choose(const char *path, uint64_t *offset);

/** A function with a uprobe on it, in a file that no other process has. Starts zeroed. */
struct trap {
	void *code; // NULL until it is set.
	double ns; // What a call took when it was last timed.
};

/** Set it and time it. Returns 0 or an errno value. */
int trap_set(struct trap *trap, struct loaded *loaded, enum trap_kind kind);
void trap_deinit(struct trap *trap);

/** Time it again, as a shared machine's speed changes. It takes a hundred calls. */
void trap_time(struct trap *trap);

#endif
