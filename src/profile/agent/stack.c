#include "profile/agent/stack.h"

#include "profile/agent/agent.h"
#include "profile/agent/mapped.h"

#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses come from registers.

static __thread uintptr_t stack_low __attribute__((tls_model("initial-exec")));
static __thread uintptr_t stack_top __attribute__((tls_model("initial-exec")));

static __thread struct {
	uint32_t keys[MEMOS], next;
	struct memo list[MEMOS];
} memos __attribute__((tls_model("initial-exec")));

struct walk {
	struct frame frame;
	uintptr_t link; // arm64's link register, while it is known.
	uintptr_t readable; // From here to the top of the stack.
	bool exact; // The pc is of the next instruction to run, not one to return to.
};

void lvr_stack_bound(uintptr_t top, size_t size)
{
	stack_top = top;
	stack_low = top - size;
}

struct frame lvr_frame_of(const ucontext_t *context)
{
	const mcontext_t *machine = &context->uc_mcontext;
#ifdef __x86_64__
	return (struct frame){ machine->gregs[REG_RIP], machine->gregs[REG_RSP],
			       machine->gregs[REG_RBP] };
#else
	return (struct frame){ machine->pc, machine->sp, machine->regs[29] };
#endif
}

static struct walk walk_from(struct frame frame)
{
	// A coroutine or a signal handler may be on some other stack.
	bool own = frame.sp >= stack_low && frame.sp < stack_top;
	return (struct walk){ .frame = frame, .readable = own ? frame.sp : UINTPTR_MAX };
}

static bool peek(const struct walk *walk, uintptr_t address, uintptr_t *ret)
{
	if (address % sizeof(*ret))
		return false;
	if (address >= walk->readable && address <= stack_top - sizeof(*ret)) {
		*ret = *(const uintptr_t *)address;
		return true;
	}
	struct iovec to = { ret, sizeof(*ret) }, from = { (void *)address, sizeof(*ret) };
	return process_vm_readv(gettid(), &to, 1, &from, 1, 0) == sizeof(*ret);
}

static bool step_through_signal(struct walk *walk)
{
#ifdef __x86_64__
	const greg_t *saved = ((const ucontext_t *)walk->frame.sp)->uc_mcontext.gregs;
	const void *pc = &saved[REG_RIP], *sp = &saved[REG_RSP], *fp = &saved[REG_RBP];
#else
	const mcontext_t *saved =
		&((const ucontext_t *)(walk->frame.sp + sizeof(siginfo_t)))->uc_mcontext;
	const void *pc = &saved->pc, *sp = &saved->sp, *fp = &saved->regs[29];
	if (!peek(walk, (uintptr_t)&saved->regs[30], &walk->link))
		return false;
#endif
	walk->exact = true;
	return peek(walk, (uintptr_t)pc, &walk->frame.pc) &&
	       peek(walk, (uintptr_t)fp, &walk->frame.fp) &&
	       peek(walk, (uintptr_t)sp, &walk->frame.sp);
}

/** Move to the caller. False if there is none, or it cannot be found. */
static bool step(struct walk *walk, struct rule rule)
{
	struct frame *frame = &walk->frame;
	uintptr_t cfa = (rule.kind == RULE_SP ? frame->sp : frame->fp) + rule.cfa;
	switch (rule.kind) {
	case RULE_OUTERMOST:
		return false;
	case RULE_SIGNAL:
		return step_through_signal(walk);
	case RULE_UNKNOWN:
		// The register may hold anything, so it must point up this very stack.
		if (frame->fp < walk->readable || frame->fp >= stack_top)
			return false;
		cfa = frame->fp + 16;
		rule = (struct rule){ .fp = -16, .pc = -8 };
		break;
	case RULE_PLT:
		cfa = frame->sp + (frame->pc % 16 < 11 ? 8 : 16);
		break;
	case RULE_FP_INDIRECT:
		if (!peek(walk, cfa, &cfa) || !peek(walk, frame->fp, &frame->fp))
			return false;
		break;
	default:
		break;
	}

	frame->pc = walk->link;
	if (cfa < frame->sp || (rule.pc && !peek(walk, cfa + rule.pc, &frame->pc)))
		return false;
	// Below the stack pointer, an epilogue has put it back in its register.
	if (rule.fp && cfa + rule.fp >= frame->sp && !peek(walk, cfa + rule.fp, &frame->fp))
		return false;
#ifdef __aarch64__
	frame->pc &= (1ull << 48) - 1; // The rest may be a signature.
#endif
	frame->sp = cfa;
	walk->link = 0;
	walk->exact = false;
	return frame->pc != 0;
}

/** The last of `count` rows that starts at or before `offset`. The first starts at 0. */
static const void *find_row(uint32_t at, uint32_t count, size_t size, uint16_t offset)
{
	static const struct rule blank;
	if (!count || at + count * size > TABLE_BYTES)
		return &blank;
	const char *rows = lvr_shm->tables + at;
	while (count > 1) {
		uint32_t half = count / 2;
		if (*(const uint16_t *)(const void *)(rows + half * size) <= offset)
			rows += half * size;
		count -= half;
	}
	return rows;
}

static struct rule rule_at(const struct location *location)
{
	return *(const struct rule *)find_row(location->chunk->rules, location->chunk->rule_count,
					      sizeof(struct rule), (uint16_t)location->address);
}

bool lvr_stack_walk(const ucontext_t *context, struct stack *ret)
{
	struct walk walk = walk_from(lvr_frame_of(context));
	walk.exact = true;
#ifdef __aarch64__
	walk.link = context->uc_mcontext.regs[30];
#endif
	for (ret->depth = 0; ret->depth < STACK_MAX;) {
		struct location location;
		if (!lvr_locate(walk.frame.pc - !walk.exact, &location))
			return false;
		const struct place_row *row =
			find_row(location.chunk->rows, location.chunk->row_count, sizeof(*row),
				 (uint16_t)location.address);
		ret->places[ret->depth++] = row->place;
		struct rule rule = rule_at(&location);
		if (!step(&walk, rule)) {
			ret->cut = rule.kind != RULE_OUTERMOST;
			return true;
		}
	}
	ret->cut = true;
	return true;
}

bool lvr_stack_has(const struct stack *stack, uint32_t target)
{
	for (uint32_t i = 0; target && i < stack->depth; i++) {
		for (uint32_t number = stack->places[i] % PLACES_MAX; number;) {
			const struct place *place = &lvr_shm->places[number];
			if (place->line == target || place->function == target)
				return true;
			number = place->outer < number ? place->outer : 0;
		}
	}
	return false;
}

static uint64_t sum_returns(const struct memo *memo, struct frame caller)
{
	uint64_t sum = hash_mix(caller.pc, caller.sp);
	for (size_t i = 0; i < HASHED_FRAMES && memo->slots[i]; i++) {
		const uintptr_t *slot = (const uintptr_t *)caller.sp + memo->slots[i] - 1;
		sum = hash_mix(sum, (uintptr_t)slot < stack_top ? *slot : 0);
	}
	return sum;
}

uint64_t lvr_stack_hash(struct frame caller)
{
	struct walk walk = walk_from(caller);
	if (walk.readable == UINTPTR_MAX)
		return caller.pc;
	uint32_t key = (uint32_t)hash_mix(caller.pc, caller.sp) | 1;
	for (size_t i = 0; i < MEMOS; i++) {
		if (memos.keys[i] == key &&
		    memos.list[i].returns == sum_returns(&memos.list[i], caller))
			return memos.list[i].hash;
	}

	struct memo memo = { 0 };
	for (int depth = 0; depth < HASHED_FRAMES; depth++) {
		struct location location;
		if (!lvr_locate(walk.frame.pc - 1, &location))
			return memo.hash;
		memo.hash =
			hash_mix(memo.hash, location.address + ((uint64_t)location.module << 48));
		struct rule rule = rule_at(&location);
		if (depth + 1 == HASHED_FRAMES || !rule.pc || !step(&walk, rule))
			break;
		uintptr_t slot = (walk.frame.sp + rule.pc - caller.sp) / sizeof(uintptr_t) + 1;
		if (slot > UINT16_MAX)
			break;
		memo.slots[depth] = (uint16_t)slot;
	}
	memo.returns = sum_returns(&memo, caller);
	memos.keys[memos.next] = key;
	memos.list[memos.next] = memo;
	memos.next = (memos.next + 1) % MEMOS;
	return memo.hash;
}

// NOLINTEND(performance-no-int-to-ptr)
