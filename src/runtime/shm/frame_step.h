/* Follows an unwinding rule from a frame to its caller's, in an agent or in the tool. */
#ifndef LEVER_RUNTIME_SHM_FRAME_STEP_H
#define LEVER_RUNTIME_SHM_FRAME_STEP_H

#include "runtime/shm/sampler_shm.h"

#include <signal.h>
#include <ucontext.h>

struct frame {
	uintptr_t pc, sp, fp;
};

struct unwind {
	struct frame frame;
	uintptr_t link; // arm64's link register, while it is known.
	uintptr_t low, top; // A frame pointer that no rule vouches for must lie between these.
	bool exact; // The pc is of the next instruction to run, not one to return to.
};

/** Reads a word of the stack. False if it cannot. */
typedef bool unwind_peek(struct unwind *walk, uintptr_t address, uintptr_t *ret);

enum unwind_result {
	UNWIND_MOVED,
	UNWIND_OUTERMOST, // There is no caller.
	UNWIND_LOST, // The caller cannot be found.
};

static ALWAYS_INLINE enum unwind_result unwind_signal(struct unwind *walk, unwind_peek *peek)
{
	struct frame *frame = &walk->frame;
#ifdef __x86_64__
	uintptr_t saved = frame->sp + offsetof(ucontext_t, uc_mcontext.gregs);
	uintptr_t pc = saved + REG_RIP * sizeof(greg_t), sp = saved + REG_RSP * sizeof(greg_t);
	uintptr_t fp = saved + REG_RBP * sizeof(greg_t);
#else
	uintptr_t saved = frame->sp + sizeof(siginfo_t) + offsetof(ucontext_t, uc_mcontext);
	uintptr_t pc = saved + offsetof(mcontext_t, pc), sp = saved + offsetof(mcontext_t, sp);
	uintptr_t fp = saved + offsetof(mcontext_t, regs[29]);
	if (!peek(walk, saved + offsetof(mcontext_t, regs[30]), &walk->link))
		return UNWIND_LOST;
#endif
	walk->exact = true;
	return peek(walk, pc, &frame->pc) && peek(walk, fp, &frame->fp) &&
			       peek(walk, sp, &frame->sp) ?
		       UNWIND_MOVED :
		       UNWIND_LOST;
}

/** Move to the caller. Corrupt frames can lead in a circle, so callers limit their steps. */
static ALWAYS_INLINE enum unwind_result unwind_step(struct unwind *walk, struct rule rule,
						    unwind_peek *peek)
{
	struct frame *frame = &walk->frame;
	uintptr_t cfa = (rule.kind == RULE_SP ? frame->sp : frame->fp) + rule.cfa;
	switch (rule.kind) {
	case RULE_OUTERMOST:
		return UNWIND_OUTERMOST;
	case RULE_SIGNAL:
		return unwind_signal(walk, peek);
	case RULE_UNKNOWN:
		// The register may hold anything, so it must point up this very stack.
		if (frame->fp < walk->low || frame->fp >= walk->top)
			return UNWIND_LOST;
		cfa = frame->fp + 16;
		rule = (struct rule){ .fp = -16, .pc = -8 };
		break;
	case RULE_PLT:
		cfa = frame->sp + (frame->pc % 16 < 11 ? 8 : 16);
		break;
	case RULE_FP_INDIRECT:
		if (!peek(walk, cfa, &cfa) || !peek(walk, frame->fp, &frame->fp))
			return UNWIND_LOST;
		break;
	default:
		break;
	}

	// Only a function that was interrupted can have left the stack pointer where it was.
	if (cfa < frame->sp + !walk->exact)
		return UNWIND_LOST;
	frame->pc = walk->link;
	if (rule.pc ? !peek(walk, cfa + rule.pc, &frame->pc) : !frame->pc)
		return UNWIND_LOST;
	// Below the stack pointer, an epilogue has put it back in its register.
	if (rule.fp && cfa + rule.fp >= frame->sp && !peek(walk, cfa + rule.fp, &frame->fp))
		return UNWIND_LOST;
#ifdef __aarch64__
	frame->pc &= (1ull << 48) - 1; // The rest may be a signature.
#endif
	frame->sp = cfa;
	walk->link = 0;
	walk->exact = false;
	return frame->pc ? UNWIND_MOVED : UNWIND_LOST;
}

/** No stack has this many frames; a walk that gets so far is going round in a circle. */
#define UNWIND_STEPS_MAX (1u << 24)

/** The last of `count` rows that starts at or before `offset`. The first starts at 0. */
static inline const void *chunk_row(const struct sampler_shm *shm, uint32_t at, uint32_t count,
				    size_t size, uint16_t offset)
{
	static const struct rule blank;
	if (!count || at + count * size > TABLE_BYTES)
		return &blank;
	const char *rows = shm->tables + at;
	while (count > 1) {
		uint32_t half = count / 2;
		if (*(const uint16_t *)(const void *)(rows + half * size) <= offset)
			rows += half * size;
		count -= half;
	}
	return rows;
}

/** What the tables say of one address. Zeroed, it stands for unknown code. */
struct code_facts {
	struct rule rule;
	uint32_t place;
};

static inline struct rule chunk_rule(const struct sampler_shm *shm, const struct chunk *chunk,
				     uint64_t address)
{
	return *(const struct rule *)chunk_row(shm, chunk->rules, chunk->rule_count,
					       sizeof(struct rule), (uint16_t)address);
}

static inline struct code_facts chunk_facts(const struct sampler_shm *shm,
					    const struct chunk *chunk, uint64_t address)
{
	const struct place_row *row =
		chunk_row(shm, chunk->rows, chunk->row_count, sizeof(*row), (uint16_t)address);
	return (struct code_facts){ chunk_rule(shm, chunk, address), row->place };
}

#endif
