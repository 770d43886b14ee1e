#include "causal/replay/plan.h"

void plan_init(struct plan *plan, struct recording *recording, struct script *script)
{
	*plan = (struct plan){
		.recording = recording,
		.script = script,
		.threads = allocate(recording->threads.count + 1, sizeof(*plan->threads)),
		.objects = allocate(recording->objects.count, sizeof(*plan->objects)),
		.needs = allocate(recording->calls.count + 1, sizeof(*plan->needs)),
		.rules = RULE_BIT(RULE_SURE),
	};
	script->objects = 1; // So that 0 can stand for none.
}

void plan_deinit(struct plan *plan)
{
	for (size_t i = 0; i <= plan->recording->threads.count; i++) {
		lvr_buffer_deinit(&plan->threads[i].actions);
		free(plan->threads[i].idle.items);
	}
	free(plan->threads);
	free(plan->objects);
	free(plan->needs);
	free(plan->more_actors.items);
	free(plan->device_edges.items);
	free(plan->lock_waits.items);
}

struct action *plan_add(struct plan *plan, struct moment moment, enum step_op op, enum rule rule)
{
	const struct recording *recording = plan->recording;
	struct thread_plan *thread = &plan->threads[moment.thread];
	struct action action = { .time = moment.time,
				 .order = moment.order,
				 .entry = NONE,
				 .op = (uint8_t)op,
				 .rule = (uint8_t)rule };
	if (moment.order && moment.order != UINT32_MAX) {
		const struct call *call = &recording->calls.items[(moment.order - 1) / PHASES];
		action.site = call->stack * SYNC_OPS + call->op;
	}
	plan->rules |= RULE_BIT(rule);
	must(BUFFER_PUSH(&thread->actions, action));
	return BUFFER_ITEMS(&thread->actions, struct action) +
	       BUFFER_COUNT(&thread->actions, struct action) - 1;
}

uint32_t plan_entry(struct plan *plan)
{
	VECTOR_PUSH(&plan->script->entries, 0);
	return (uint32_t)plan->script->entries.count - 1;
}

void plan_post(struct plan *plan, struct moment moment, uint32_t counter, int64_t amount)
{
	struct action *action = plan_add(plan, moment, STEP_POST, RULE_SURE);
	action->object = counter;
	action->value = amount;
	plan->threads[moment.thread].has_counters = true;
}

void plan_await(struct plan *plan, struct moment moment, struct need need, enum rule rule)
{
	if (need.level <= 0)
		return;
	struct action *action = plan_add(plan, moment, STEP_AWAIT, rule);
	action->object = need.counter;
	action->value = need.level;
	plan->threads[moment.thread].has_counters |= moment.order != 0;
}

struct need plan_edge(struct plan *plan, struct moment from, struct moment to, enum rule rule)
{
	if (from.thread == to.thread)
		return (struct need){ 0 };
	struct need need = { plan_object(plan), 1 };
	if (from.time > to.time)
		from = moment_at(from.thread, to.time);
	plan_post(plan, from, need.counter, 1);
	plan_await(plan, to, need, rule);
	return need;
}

void plan_explain(struct plan *plan, const struct call *call, struct need need)
{
	struct thread *thread = &plan->recording->threads.items[call->thread];
	uint32_t number = call_number(plan->recording, call);
	plan->needs[number] = need;
	for (size_t i = thread_pause_after(thread, call->start);
	     i < thread->pauses.count && thread->pauses.items[i].start < call->end; i++) {
		struct pause *pause = &thread->pauses.items[i];
		pause->explained |= pause->call == number && pause->kind != WAIT_PAGE_FAULT;
	}
}

void plan_idle(struct plan *plan, uint32_t number, struct span span)
{
	struct thread *thread = &plan->recording->threads.items[number];
	if (span.start >= span.end)
		return;
	VECTOR_PUSH(&plan->threads[number].idle, span);
	for (size_t i = thread_pause_after(thread, span.start);
	     i < thread->pauses.count && thread->pauses.items[i].start < span.end; i++)
		thread->pauses.items[i].explained = true;
}

static void add_to_queue(struct plan *plan, struct take take, enum step_op op, enum rule rule)
{
	uint32_t entry = plan_entry(plan);
	struct action *action = plan_add(plan, take.moment, op, rule);
	action->object = (uint32_t)plan->script->queues.count - 1;
	action->value = take.level;
	action->entry = entry;
	plan->threads[take.moment.thread].is_in_pool |= op == STEP_TASK;
	plan->threads[take.moment.thread].has_counters = true;
	VECTOR_LAST(&plan->script->queues).count++;
}

/** A worker that was still waiting for a task at the end would have taken one, had it been free. */
static void add_idle_worker(struct plan *plan, const struct take *last, uint32_t object)
{
	struct thread *thread = &plan->recording->threads.items[last->moment.thread];
	struct pause *pause = thread->pauses.count ? &VECTOR_LAST(&thread->pauses) : NULL;
	if (!pause || !pause->unfinished || pause->explained || pause->object != object ||
	    plan->threads[last->moment.thread].is_awaited)
		return;
	pause->explained = true;
	add_to_queue(plan, (struct take){ moment_at(last->moment.thread, thread->end), INT64_MAX },
		     STEP_TASK, RULE_SURE);
}

void plan_takes(struct plan *plan, const struct take *takes, size_t count, uint32_t counter,
		enum sharing sharing, enum rule rule, uint32_t object)
{
	bool shared = false;
	for (size_t i = 1; i < count; i++)
		shared |= takes[i].moment.thread != takes[0].moment.thread;
	if (!shared) {
		for (size_t i = 0; i < count; i++)
			plan_await(plan, takes[i].moment, (struct need){ counter, takes[i].level },
				   rule);
		return;
	}
	// A rule that is left out must not change which thread does what.
	bool moves = sharing == SHARING_TASKS && rule == RULE_SURE;
	VECTOR_PUSH(&plan->script->queues,
		    (struct script_queue){ counter, (uint32_t)plan->script->entries.count, 0 });
	for (size_t i = 0; i < count; i++)
		add_to_queue(plan, takes[i], moves ? STEP_TASK : STEP_TICKET, rule);
	for (size_t i = 0; moves && i < count; i++)
		add_idle_worker(plan, &takes[i], object);
}
