#include "gpu/turns.h"

#define TURN_MIN 8 // Calls in a row, with none from another thread, that make a thread's turn.

struct thread {
	bool launches, blocks;
	uint32_t last_step; // Plus 1.
};

/** The steps so far of one process's thread that made the latest call. */
struct turn {
	uint32_t thread, length;
	uint32_t after_thread; // Whose whole turn came before it, plus 1.
};

/** PyTorch's main thread and its thread for the backward pass, for one, never run at once. */
static void find_turns(const struct gpu_work *work, struct steps *steps)
{
	AUTO_FREE struct turn *turns = allocate(work->scopes, sizeof(*turns));
	for (uint32_t i = 0; i < steps->count; i++) {
		const struct gpu_call *call = &work->calls.items[steps->items[i].call];
		struct turn *turn = &turns[call->scope];
		if (!turn->length || turn->thread != call->thread)
			*turn = (struct turn){ call->thread, 0,
					       turn->length >= TURN_MIN ? turn->thread + 1 : 0 };
		if (!turn->length++ && turn->after_thread)
			steps->items[i].after_thread = turn->after_thread - 1;
	}
}

void gpu_list_steps(const struct gpu_work *work, struct steps *ret)
{
	const struct gpu_call *calls = work->calls.items;
	AUTO_FREE struct thread *threads = allocate(intern_count(&work->threads), sizeof(*threads));
	*ret = (struct steps){ 0 };
	for (size_t i = 0; i < work->roots.count; i++) {
		const struct gpu_call *call = &calls[work->roots.items[i]];
		struct thread *thread = &threads[call->thread];
		ret->launching_threads += call->first_op != NONE && !thread->launches;
		thread->launches |= call->first_op != NONE;
		thread->blocks |= call->blocking || call->waits_for_event;
	}
	for (size_t i = 0; i < work->roots.count; i++) {
		uint32_t index = work->roots.items[i];
		struct thread *thread = &threads[calls[index].thread];
		if (!thread->launches && !thread->blocks && ret->launching_threads)
			continue;
		struct step *last = thread->last_step ? &ret->items[thread->last_step - 1] : NULL;
		if (last && thread->last_step + TURN_MIN > ret->count && calls[index].polls &&
		    calls[last->call].polls) {
			last->last_call = index;
			continue;
		}
		VECTOR_PUSH(ret, (struct step){ index, index, NONE });
		thread->last_step = (uint32_t)ret->count;
	}
	find_turns(work, ret);
}
