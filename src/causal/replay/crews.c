/*
 * Threads may share out their work where a recording cannot see it, as by an atomic counter. They
 * then all work about as long as each other. Such threads are a *crew*, and under RULE_SHARING what
 * a fix saves one of them is spread over all.
 */
#include "causal/replay/model.h"
#include "trace/activity/stack.h"

#define SAME_WORK 0.85 // Of one member's CPU time: the least that the next has.
#define WORK_OF_NOTE 0.1 // Of the run's time.
#define SAME_END 0.02 // Likewise.

struct worker {
	const struct thread *thread;
	int64_t ns;
};

static int by_work(const void *left, const void *right)
{
	const struct worker *a = left, *b = right;
	if (a->thread->process != b->thread->process)
		return COMPARE(a->thread->process, b->thread->process);
	return a->ns != b->ns ? COMPARE(b->ns, a->ns) : COMPARE(a->thread, b->thread);
}

static uint32_t function_of(const struct catalog *catalog, const struct thread_sample *sample)
{
	return catalog_frame(catalog, stack_own_part(catalog, sample->stack))->function;
}

/** Whether the second ever does what the first is doing half way through. */
static bool share_code(const struct catalog *catalog, const struct thread *a,
		       const struct thread *b)
{
	for (size_t i = 0; a->samples.count && i < b->samples.count; i++) {
		if (function_of(catalog, &b->samples.items[i]) ==
		    function_of(catalog, &a->samples.items[a->samples.count / 2]))
			return true;
	}
	return false;
}

static bool are_mates(const struct catalog *catalog, const struct worker *a, const struct worker *b)
{
	const struct thread *one = a->thread, *other = b->thread;
	int64_t together_ns = LESSER(one->end, other->end) - GREATER(one->start, other->start);
	return one->process == other->process && (double)b->ns >= SAME_WORK * (double)a->ns &&
	       (double)together_ns >= SAME_WORK * (double)b->ns &&
	       (one->role == other->role || share_code(catalog, one, other) ||
		share_code(catalog, other, one));
}

/** It meets others at nothing but locks, hardly ever blocks, and ends by itself. */
static bool only_works(const struct recording *recording, const struct thread *thread)
{
	const uint32_t locking = 1u << SYNC_LOCK | 1u << SYNC_UNLOCK;
	int64_t blocked_ns = 0;
	for (size_t i = 0; i < thread->pauses.count; i++)
		blocked_ns += thread->pauses.items[i].woken - thread->pauses.items[i].start;
	return thread->finished && !(thread->ops & ~locking) &&
	       (double)blocked_ns < WORK_OF_NOTE * (double)recording->wall_ns;
}

/** Nothing that was seen can have made them end together. */
static bool surely_share(const struct recording *recording, const struct thread *a,
			 const struct thread *b)
{
	return a->role == b->role && only_works(recording, a) && only_works(recording, b) &&
	       (double)llabs(a->end - b->end) <= SAME_END * (double)recording->wall_ns;
}

static void enlist(struct model *model, const struct thread *thread, uint32_t crew)
{
	const struct script *script = &model->script;
	size_t number = (size_t)(thread - model->recording.threads.items);
	for (uint32_t i = script->starts.items[number]; i < script->starts.items[number + 1]; i++) {
		if (script->steps.items[i].op < STEP_SLEEP &&
		    script->steps.items[i].label >= FIRST_LABEL)
			model->members[script->steps.items[i].label] = (uint32_t)model->crews.count;
	}
	VECTOR_PUSH(&model->crews, crew);
	model->rules |= RULE_BIT(RULE_SHARING);
	model->rule_ns[RULE_SHARING] += (double)thread_running_ns(thread);
}

void model_find_crews(struct model *model, const struct plan *plan)
{
	const struct recording *recording = &model->recording;
	VECTOR(struct worker) workers = { 0 };
	for (size_t i = 0; i < recording->threads.count; i++) {
		struct worker worker = { &recording->threads.items[i], plan->threads[i].work_ns };
		double least_ns = WORK_OF_NOTE * (double)recording->wall_ns /
				  (double)recording->threads.count;
		if (!plan->threads[i].is_in_pool && (double)worker.ns >= least_ns)
			VECTOR_PUSH(&workers, worker);
	}
	VECTOR_SORT(&workers, by_work);
	model->members = allocate(model->label_ns.count, sizeof(*model->members));
	VECTOR_PUSH(&model->crews, 0);
	bool goes_on = false, is_sure = true;
	for (size_t i = 1; i < workers.count; i++) {
		bool joins =
			are_mates(recording->catalog, &workers.items[i - 1], &workers.items[i]);
		if (joins && !goes_on)
			enlist(model, workers.items[i - 1].thread, (uint32_t)model->crews.count);
		if (joins)
			enlist(model, workers.items[i].thread, VECTOR_LAST(&model->crews));
		is_sure &= !joins || surely_share(recording, workers.items[i - 1].thread,
						  workers.items[i].thread);
		goes_on = joins;
	}
	model->likely_rules =
		model->rules & (RULES_LIKELY | (is_sure ? RULE_BIT(RULE_SHARING) : 0));
	free(workers.items);
}
