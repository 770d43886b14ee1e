/* What a kernel engine keeps in order to walk a stack. unwind.h does the walking. */
#ifndef LEVER_PROFILE_BPF_UNWINDING_H
#define LEVER_PROFILE_BPF_UNWINDING_H

#include "profile/bpf/scope_shm.h"

/** A process's slot among the spaces. It holds while the slot has this key; with 0, it never does.
 */
struct space_claim {
	uint32_t number, key;
};

/** One frame of a walk that is under way. */
struct unwinding {
	uint64_t pc, sp, fp, link;
	bool exact; // `pc` is the next instruction to run, not a return address.
	bool whole; // It reached the outermost frame.
	uint32_t flags; // SAMPLE_FOLDED and SAMPLE_GAP.
	uint64_t mark_pc, mark_sp; // An earlier frame, which a recursion would come back to.

	// From the latest find_code(), which was for the address `rule_pc`:
	uint64_t rule_pc;
	struct rule rule;
	uint32_t module; // Or SLOT_NONE.
	uint64_t linked; // The address within that.
};

#endif
