#include "gpu/turns.h"

#define TURN_MIN 8 // Calls in a row, with none from another thread, that make a thread's turn.
#define HANDOVER_SHARE 8 // A thread takes over within one part in this many of a blocking call.

struct thread {
	bool launches, blocks;
	uint32_t last_step; // Plus 1.
};

/** The steps so far of one process's thread that made the latest call. */
struct turn {
	uint32_t thread, length;
	uint32_t call; // Its latest.
	bool overlaps; // At some time, two of the process's threads are in calls.
};

/** Whether `call` comes straight after `other`, a wait all through which its thread was idle. */
static bool takes_over(const struct gpu_call *call, const struct gpu_call *other,
		       int64_t idle_since)
{
	// OpenMP's threads for target tasks can be slow to wake.
	return other->blocking && idle_since <= other->start && other->end <= call->start &&
	       (call->is_openmp ||
		call->start - other->end < (other->end - other->start) / HANDOVER_SHARE);
}

static void find_overlaps(const struct gpu_work *work, const struct steps *steps,
			  struct turn *turns)
{
	for (size_t i = 0; i < steps->count; i++) {
		const struct gpu_call *call = &work->calls.items[steps->items[i].call];
		struct turn *turn = &turns[call->scope];
		const struct gpu_call *before = &work->calls.items[turn->call];
		turn->overlaps |= before->scope == call->scope && before->thread != call->thread &&
				  before->start <= call->start && before->end > call->start;
		turn->call = steps->items[i].last_call;
	}
}

/**
 * PyTorch's main thread and its thread for the backward pass never run at once. Nor do the threads
 * on which OpenMP runs target tasks that depend on each other.
 */
static void find_turns(const struct gpu_work *work, struct steps *steps)
{
	const struct gpu_call *calls = work->calls.items;
	AUTO_FREE struct turn *turns = allocate(work->scopes, sizeof(*turns));
	AUTO_FREE uint32_t *latest =
		allocate(intern_count(&work->threads), sizeof(*latest)); // Plus 1.
	find_overlaps(work, steps, turns);
	for (struct step *step = steps->items; steps->count && step < steps->items + steps->count;
	     step++) {
		const struct gpu_call *call = &calls[step->call];
		struct turn *turn = &turns[call->scope];
		if (turn->length && turn->thread != call->thread) {
			int64_t idle_since = latest[call->thread] ?
						     calls[latest[call->thread] - 1].end :
						     INT64_MIN;
			if (!turn->overlaps || turn->length >= TURN_MIN ||
			    takes_over(call, &calls[turn->call], idle_since))
				step->after_thread = turn->thread;
			else
				steps->runs_threads_at_once = true;
			turn->length = 0;
		}
		*turn = (struct turn){ call->thread, turn->length + 1, step->last_call,
				       turn->overlaps };
		latest[call->thread] = step->last_call + 1;
	}
}

void gpu_list_steps(const struct gpu_work *work, struct steps *ret)
{
	const struct gpu_call *calls = work->calls.items;
	AUTO_FREE struct thread *threads = allocate(intern_count(&work->threads), sizeof(*threads));
	*ret = (struct steps){ 0 };
	bool any_launches = false;
	for (size_t i = 0; i < work->roots.count; i++) {
		const struct gpu_call *call = &calls[work->roots.items[i]];
		struct thread *thread = &threads[call->thread];
		any_launches |= call->first_op != NONE;
		thread->launches |= call->first_op != NONE;
		thread->blocks |= call->blocking || call->waits_for_event;
	}
	for (size_t i = 0; i < work->roots.count; i++) {
		uint32_t index = work->roots.items[i];
		struct thread *thread = &threads[calls[index].thread];
		if (!thread->launches && !thread->blocks && any_launches)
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
	size_t taking_part = 0;
	for (uint32_t i = 0; i < intern_count(&work->threads); i++)
		taking_part += threads[i].last_step != 0;
	if (taking_part > 1)
		find_turns(work, ret);
}
