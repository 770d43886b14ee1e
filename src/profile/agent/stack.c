#include "profile/agent/stack.h"

#include "profile/agent/agent.h"
#include "profile/agent/mapped.h"
#include "profile/agent/seccomp.h"
#include "runtime/shm/stack_fold.h"

#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#define FRAME_COST_NS 10
#define SYSTEM_CALL_COST_NS 500

// NOLINTBEGIN(performance-no-int-to-ptr): the addresses come from registers.

__thread uintptr_t lvr_stack_low, lvr_stack_top;

static __thread int64_t cost_ns __attribute__((tls_model("initial-exec")));

static __thread struct {
	uint32_t keys[MEMOS], next;
	struct memo list[MEMOS];
} memos __attribute__((tls_model("initial-exec")));

struct walk {
	struct unwind unwind;
	// Memory off the thread's own stack is read through the kernel, as it may not be there.
	enum { KERNEL_UNASKED, KERNEL_READS, KERNEL_FORBIDDEN } kernel;
	struct stack_proof *proof; // Or NULL.
	struct stack_check
		saved_fp; // Where the frame pointer came from, until a rule relies on it.
	bool has_first_fp; // It is still the one that the walk began with.
};

void lvr_stack_bound(uintptr_t top, size_t size)
{
	lvr_stack_top = top;
	lvr_stack_low = top - size;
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
	bool own = stack_is_own(frame.sp);
	return (struct walk){ .unwind = { .frame = frame,
					  .low = own ? frame.sp : UINTPTR_MAX,
					  .top = lvr_stack_top } };
}

static bool peek_elsewhere(struct walk *walk, uintptr_t address, uintptr_t *ret)
{
	if (walk->kernel == KERNEL_UNASKED)
		walk->kernel = lvr_is_filtered() ? KERNEL_FORBIDDEN : KERNEL_READS;
	cost_ns += SYSTEM_CALL_COST_NS;
	struct iovec to = { ret, sizeof(*ret) }, from = { (void *)address, sizeof(*ret) };
	return walk->kernel == KERNEL_READS &&
	       process_vm_readv(lvr_kernel_tid(), &to, 1, &from, 1, 0) == sizeof(*ret);
}

static ALWAYS_INLINE bool peek(struct unwind *unwind, uintptr_t address, uintptr_t *ret)
{
	if (address % sizeof(*ret))
		return false;
	if (address < unwind->low || address > unwind->top - sizeof(*ret))
		return peek_elsewhere(CONTAINER_OF(unwind, struct walk, unwind), address, ret);
	*ret = *(const uintptr_t *)address;
	return true;
}

static bool peek_for_proof(struct unwind *unwind, uintptr_t address, uintptr_t *ret)
{
	if (!peek(unwind, address, ret))
		return false;
	stack_proof_add(CONTAINER_OF(unwind, struct walk, unwind)->proof,
			(const uintptr_t *)address, *ret);
	return true;
}

/** Most code keeps anything at all in the frame pointer, so it is checked only where it matters. */
static enum unwind_result step_with_proof(struct walk *walk, struct rule rule)
{
	struct stack_proof *proof = walk->proof;
	if (rule.kind == RULE_FP || rule.kind == RULE_FP_INDIRECT || rule.kind == RULE_UNKNOWN) {
		proof->needs_fp |= walk->has_first_fp;
		if (walk->saved_fp.address)
			stack_proof_add(proof, walk->saved_fp.address, walk->saved_fp.value);
		walk->saved_fp.address = NULL;
	}
	uint32_t before = proof->count;
	enum unwind_result result = unwind_step(&walk->unwind, rule, peek_for_proof);
	// A step reads the return address, and then any frame pointer.
	if (proof->count - before > 1) {
		walk->has_first_fp = false;
		walk->saved_fp.address = NULL;
	}
	if (proof->count - before == 2 && proof->count <= proof->capacity)
		walk->saved_fp = proof->checks[--proof->count];
	return result;
}

static bool walk_all(struct walk walk, struct stack *ret)
{
	struct stack_fold fold = { .places = ret->places, .capacity = WALKED_PLACES_MAX };
	struct code_facts facts = { 0 };
	uintptr_t facts_address = 0; // Recursion needs the same ones again.
	enum unwind_result result = UNWIND_MOVED;
	uint32_t steps = 0;
	for (; result == UNWIND_MOVED && steps < UNWIND_STEPS_MAX; steps++) {
		uintptr_t address = walk.unwind.frame.pc - !walk.unwind.exact;
		struct location location;
		if (address != facts_address) {
			if (!lvr_locate(address, &location))
				return false;
			facts = chunk_facts(lvr_shm, location.chunk, location.address);
			facts.place = location.stray ? location.stray : facts.place;
			facts_address = address;
		}
		stack_fold_add(&fold, facts.place);
		result = walk.proof ? step_with_proof(&walk, facts.rule) :
				      unwind_step(&walk.unwind, facts.rule, peek);
	}
	cost_ns += (int64_t)steps * FRAME_COST_NS;
	ret->depth = fold.depth;
	ret->flags = fold.flags | (result == UNWIND_OUTERMOST ? 0 : SAMPLE_CUT);
	return true;
}

bool lvr_stack_walk(const ucontext_t *context, struct stack *ret)
{
	struct walk walk = walk_from(lvr_frame_of(context));
	walk.unwind.exact = true;
#ifdef __aarch64__
	walk.unwind.link = context->uc_mcontext.regs[30];
#endif
	return walk_all(walk, ret);
}

bool lvr_stack_walk_from(struct frame caller, struct stack *ret)
{
	return walk_all(walk_from(caller), ret);
}

bool lvr_stack_prove(struct frame caller, struct stack *ret, struct stack_proof *proof)
{
	struct walk walk = walk_from(caller);
	walk.proof = proof;
	walk.has_first_fp = true;
	if (!walk_all(walk, ret))
		return false;
	// A walk that lost its way may have read past the end of a coroutine's stack.
	if (!stack_is_own(caller.sp) && ret->flags & SAMPLE_CUT && proof->count &&
	    proof->count <= proof->capacity)
		proof->count--;
	return true;
}

bool lvr_stack_of_call(uintptr_t return_address, struct stack *ret)
{
	struct location location;
	if (!lvr_locate(return_address - 1, &location))
		return false;
	ret->places[0] = chunk_facts(lvr_shm, location.chunk, location.address).place;
	ret->depth = 1;
	ret->flags = SAMPLE_CUT;
	return true;
}

int64_t lvr_stack_take_cost_ns(void)
{
	int64_t ns = cost_ns;
	cost_ns = 0;
	return ns;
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
		sum = hash_mix(sum, (uintptr_t)slot < lvr_stack_top ? *slot : 0);
	}
	return sum;
}

uint64_t lvr_stack_hash(struct frame caller)
{
	struct walk walk = walk_from(caller);
	if (walk.unwind.low == UINTPTR_MAX)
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
		if (!lvr_locate(walk.unwind.frame.pc - 1, &location))
			return memo.hash;
		memo.hash =
			hash_mix(memo.hash, location.address + ((uint64_t)location.module << 48));
		struct rule rule = chunk_rule(lvr_shm, location.chunk, location.address);
		if (depth + 1 == HASHED_FRAMES || !rule.pc ||
		    unwind_step(&walk.unwind, rule, peek) != UNWIND_MOVED)
			break;
		uintptr_t slot =
			(walk.unwind.frame.sp + rule.pc - caller.sp) / sizeof(uintptr_t) + 1;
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
