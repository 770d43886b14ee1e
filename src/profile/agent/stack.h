/* Walks stacks by the tool's tables. It takes no lock, needs no frame pointer and cannot fault. */
#ifndef LEVER_PROFILE_AGENT_STACK_H
#define LEVER_PROFILE_AGENT_STACK_H

#include "runtime/shm/frame_step.h"

// More than a sample holds, so that an experiment finds its target in the frames that are left out.
#define WALKED_PLACES_MAX 1024

/** The frame of whoever called the function that this is written in. */
#define CALLER                                                                                     \
	((struct frame){ (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
			 *(const uintptr_t *)__builtin_frame_address(0) })

struct stack {
	uint32_t places[WALKED_PLACES_MAX]; // Folded, if there were more.
	uint32_t depth;
	uint32_t flags; // enum sample_flag
};

void lvr_stack_start(void);
void lvr_stack_forked(void);

/** The calling thread's stack lies in the `size` bytes below `top`, which makes reading it fast. */
void lvr_stack_bound(uintptr_t top, size_t size);

extern __thread uintptr_t lvr_stack_low
	__attribute__((tls_model("initial-exec"), visibility("hidden")));
extern __thread uintptr_t lvr_stack_top
	__attribute__((tls_model("initial-exec"), visibility("hidden")));

static inline bool stack_is_own(uintptr_t sp)
{
	return sp >= lvr_stack_low && sp < lvr_stack_top;
}

/** The module of the process's own program. */
uint32_t lvr_stack_program(void);

struct frame lvr_frame_of(const ucontext_t *context);

/** False if it needs a table that the tool has not made yet, but has now been asked for. */
bool lvr_stack_walk(const ucontext_t *context, struct stack *ret);

/** The same, outside a signal handler. */
bool lvr_stack_walk_from(struct frame caller, struct stack *ret);

/**
 * The words that a walk relied on, in order. From the same pc and stack pointer, and the same frame
 * pointer if it `needs_fp`, the stack is the same again if they are.
 */
struct stack_proof {
	struct stack_check {
		const uintptr_t *address;
		uintptr_t value;
	} * checks;
	uint32_t capacity;
	uint32_t count; // It may exceed the capacity.
	bool needs_fp;
};

static inline void stack_proof_add(struct stack_proof *proof, const uintptr_t *address,
				   uintptr_t value)
{
	if (proof->count++ < proof->capacity)
		proof->checks[proof->count - 1] = (struct stack_check){ address, value };
}

/** lvr_stack_walk_from(), with a proof. */
bool lvr_stack_prove(struct frame caller, struct stack *ret, struct stack_proof *proof);

/** A stack of one call, without its callers. */
bool lvr_stack_of_call(uintptr_t return_address, struct stack *ret);

/** About how long the thread's walks have taken since it last asked. */
int64_t lvr_stack_take_cost_ns(void);

/** Whether any of its frames is in a line or a function. */
bool lvr_stack_has(const struct stack *stack, uint32_t target);

/** A hash of the last few calls, which is the same in every process and run. */
uint64_t lvr_stack_hash(struct frame caller);

#endif
