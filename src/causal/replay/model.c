#include "causal/replay/labels.h"
#include "trace/activity/stack.h"
#include "util/nomalloc/sort.h"

// A thread that ran until this much of the run was over would have had more to do.
#define RAN_TO_THE_END 0.9
// The kernel's count of a thread's CPU time is believed where it is less than this much of ours.
#define CPU_AGREES 0.98

/** Turns one thread's actions into steps. */
struct assembler {
	struct model *model;
	struct labeller *labeller;
	struct thread *thread;
	uint32_t number;
	const struct span *idle, *idle_end; // From the first that ends after the last sample.
	VECTOR(struct span) gaps; // Its pauses and idle spans, in order and apart.
	size_t gap, sample; // How many are past.
	int64_t now, work_ns;
	uint32_t site;
	double cpu_share; // Of the time outside its pauses.
};

static int by_moment(const void *left, const void *right)
{
	const struct action *a = left, *b = right;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

static void find_gaps(struct assembler *assembler)
{
	const struct thread *thread = assembler->thread;
	const struct span *idle = assembler->idle;
	for (size_t i = 0; i < thread->pauses.count || idle < assembler->idle_end;) {
		const struct pause *pause =
			i < thread->pauses.count ? &thread->pauses.items[i] : NULL;
		struct span gap;
		if (pause && (idle == assembler->idle_end || pause->start < idle->start)) {
			gap = (struct span){ pause->start, pause->end };
			assembler->model->in_line_ns += (double)(pause->end - pause->woken);
			i++;
		} else {
			gap = *idle++;
		}
		if (assembler->gaps.count && gap.start <= VECTOR_LAST(&assembler->gaps).end)
			VECTOR_LAST(&assembler->gaps).end =
				GREATER(VECTOR_LAST(&assembler->gaps).end, gap.end);
		else
			VECTOR_PUSH(&assembler->gaps, gap);
	}
}

/** The time from now until then that is in no gap. */
static int64_t pass_gaps(struct assembler *assembler, int64_t until)
{
	int64_t ns = until - assembler->now;
	for (; assembler->gap < assembler->gaps.count; assembler->gap++) {
		struct span gap = assembler->gaps.items[assembler->gap];
		ns -= GREATER(LESSER(gap.end, until) - GREATER(gap.start, assembler->now), 0);
		if (gap.end > until)
			break;
	}
	assembler->now = until;
	assembler->work_ns += ns;
	return ns;
}

static void place_sample(struct assembler *assembler, struct thread_sample *sample)
{
	while (assembler->idle < assembler->idle_end && assembler->idle->end < sample->time)
		assembler->idle++;
	bool is_idle =
		assembler->idle < assembler->idle_end && assembler->idle->start < sample->time;
	const struct catalog *catalog = assembler->model->recording.catalog;
	struct str function =
		catalog_site_name(catalog, catalog_frame(catalog, sample->stack)->function);
	struct context context = { .stack = sample->stack, .zones = sample->zones };
	sample->context = is_idle ? NONE :
			  str_equal(function, STR(FUNCTION_AGENT)) ?
				    CONTEXT_OF_LEVER :
				    labeller_context(assembler->labeller, context);
}

/** A step that has the thread's work up to a time, and no op yet. */
static struct step work_until(struct assembler *assembler, int64_t time, uint32_t site)
{
	struct thread *thread = assembler->thread;
	time = GREATER(assembler->now, LESSER(time, thread->end));
	struct stretch stretch = { .thread = assembler->number,
				   .from_site = assembler->site,
				   .to_site = site,
				   .ns = (double)pass_gaps(assembler, time) *
					 assembler->cpu_share };
	assembler->site = site;
	if (stretch.ns <= 0)
		return (struct step){ 0 };
	size_t first = assembler->sample;
	while (assembler->sample < thread->samples.count &&
	       thread->samples.items[assembler->sample].time <= time)
		place_sample(assembler, &thread->samples.items[assembler->sample++]);
	stretch.sample_count = assembler->sample - first;
	stretch.samples = stretch.sample_count ? &thread->samples.items[first] : NULL;
	return (struct step){ .ns = (float)stretch.ns,
			      .label = labeller_add_stretch(assembler->labeller, &stretch) };
}

static void add_step(struct script *script, struct step step, const struct action *action)
{
	step.op = action->op;
	step.rule = action->rule;
	step.object = action->object;
	step.value = action->value;
	if (action->entry != NONE)
		script->entries.items[action->entry] = (uint32_t)script->steps.count;
	VECTOR_PUSH(&script->steps, step);
	VECTOR_PUSH(&script->times, action->time);
}

static void add_wait(struct assembler *assembler, const struct action *action)
{
	struct script *script = &assembler->model->script;
	const struct pause *pause =
		action->pause == NONE ? NULL : &assembler->thread->pauses.items[action->pause];
	struct action work = { pause ? pause->start : action->time, .entry = NONE };
	struct step step = work_until(assembler, work.time, pause ? pause->stack : 0);
	if (step.ns > 0)
		add_step(script, step, &work);

	step = (struct step){ .ns = (float)(pause ? pause->woken - pause->start : action->value) };
	if (action->rule == RULE_BLIND) {
		step.label = LABEL_BLIND;
	} else if (pause && step.ns > 0) {
		struct context context = { .stack = pause->stack,
					   .zones = pause->zones,
					   .kind = CONTEXT_WAITING };
		step.label =
			labeller_add_wait(assembler->labeller,
					  labeller_context(assembler->labeller, context), step.ns);
	}
	add_step(script, step, action);
}

static void assemble(struct model *model, struct plan *plan, struct labeller *labeller,
		     uint32_t number)
{
	struct thread_plan *own = &plan->threads[number];
	struct thread ender = { 0 }; // It has no life, and so does no work.
	struct thread *thread = number < model->recording.threads.count ?
					&model->recording.threads.items[number] :
					&ender;
	VECTOR_SORT(&own->idle, span_by_start);
	struct assembler assembler = { model,
				       labeller,
				       thread,
				       number,
				       own->idle.items,
				       own->idle.count ? &VECTOR_LAST(&own->idle) + 1 :
							 own->idle.items,
				       .now = thread->start,
				       .cpu_share = 1 };
	double running_ns = (double)thread_running_ns(thread);
	if (thread->cpu_ns && (double)thread->cpu_ns < CPU_AGREES * running_ns) {
		assembler.cpu_share = (double)thread->cpu_ns / running_ns;
		model->in_line_ns += running_ns - (double)thread->cpu_ns;
	}
	find_gaps(&assembler);
	for (size_t i = 0; i < thread->samples.count; i++)
		thread->samples.items[i].context = NONE;

	must(sort_buffer(&own->actions, sizeof(struct action), by_moment));
	struct action stop = { thread->end, .entry = NONE, .op = STEP_STOP };
	must(BUFFER_PUSH(&own->actions, stop));
	VECTOR_PUSH(&model->script.starts, (uint32_t)model->script.steps.count);
	for (size_t i = 0; i < BUFFER_COUNT(&own->actions, struct action); i++) {
		const struct action *action = &BUFFER_ITEMS(&own->actions, struct action)[i];
		if (action->op >= STEP_SLEEP)
			add_wait(&assembler, action);
		else
			add_step(&model->script, work_until(&assembler, action->time, action->site),
				 action);
	}
	own->work_ns = assembler.work_ns;
	free(assembler.gaps.items);
	lvr_buffer_deinit(&own->actions);
}

/** Each edge on a GPU is an actor of its own, which needs no core. */
static void assemble_edge(struct script *script, struct labeller *labeller,
			  const struct device_edge *edge)
{
	VECTOR_PUSH(&script->starts, (uint32_t)script->steps.count);
	struct action action = { .value = edge->from.counter ? edge->from.level : edge->start,
				 .object = edge->from.counter,
				 .entry = NONE,
				 .op = edge->from.counter ? STEP_AWAIT : STEP_UNTIL,
				 .rule = edge->rule };
	add_step(script, (struct step){ 0 }, &action);
	action.op = STEP_SLEEP;
	if (edge->delay_ns)
		add_step(script,
			 (struct step){ .ns = (float)edge->delay_ns,
					.label = edge->is_blind ? LABEL_BLIND : LABEL_DRIVER },
			 &action);
	if (edge->op_ns > 0) {
		struct context context = { .kind = edge->op_kind, .op_site = edge->op_site };
		struct step step = { .ns = (float)edge->op_ns };
		step.label =
			labeller_add_wait(labeller, labeller_context(labeller, context), step.ns);
		add_step(script, step, &action);
	}
	action = (struct action){ .value = 1, .object = edge->to, .entry = NONE, .op = STEP_POST };
	add_step(script, (struct step){ 0 }, &action);
	action.op = STEP_STOP;
	add_step(script, (struct step){ 0 }, &action);
}

/** After the passages come the marks at which threads that were cut short run out of steps. */
static void plan_marks(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	for (size_t i = 0; i < recording->passages.count; i++) {
		const struct passage *passage = &recording->passages.items[i];
		plan_add(plan, moment_at(passage->thread, passage->time), STEP_MARK, RULE_SURE)
			->object = plan->script->marks++;
	}
	for (uint32_t i = 0; recording->passages.count && i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		int64_t end = thread_last_work(thread);
		if (!thread->finished && (double)end > RAN_TO_THE_END * (double)recording->wall_ns)
			plan_add(plan, moment_at(i, end), STEP_MARK, RULE_SURE)->object =
				plan->script->marks++;
	}
}

void model_build(struct model *model)
{
	CLEANUP(plan_deinit) struct plan plan;
	plan_init(&plan, &model->recording, &model->script);
	plan_lives(&plan);
	plan_teams(&plan);
	plan_semaphores(&plan);
	plan_channels(&plan);
	plan_monitors(&plan);
	plan_loops(&plan);
	plan_locks(&plan);
	plan_messages(&plan);
	plan_devices(&plan);
	plan_spins(&plan);
	plan_pauses(&plan);
	plan_marks(&plan);
	plan_ends(&plan);

	model->rules = plan.rules;
	model->cut_off = plan.cut_off;
	model->hidden_work_ns = plan.hidden_work_ns;
	for (size_t i = 0; i < plan.lock_waits.count; i++)
		VECTOR_PUSH(&model->locks, plan.lock_waits.items[i]);
	for (uint32_t i = 0; i < model->recording.objects.count; i++) {
		if (plan.objects[i].lock)
			VECTOR_PUSH(&model->locks, (struct lock_wait){ i, plan.objects[i].lock });
	}
	struct labeller labeller;
	labeller_begin(&labeller, model);
	for (uint32_t i = 0; i <= model->recording.threads.count; i++)
		assemble(model, &plan, &labeller, i);
	for (size_t i = 0; i < plan.more_actors.count; i++)
		VECTOR_PUSH(&model->script.starts,
			    model->script.entries.items[plan.more_actors.items[i]]);
	model->script.threads = (uint32_t)model->script.starts.count;
	for (size_t i = 0; i < plan.device_edges.count; i++)
		assemble_edge(&model->script, &labeller, &plan.device_edges.items[i]);
	labeller_finish(&labeller);
	model_find_crews(model, &plan);
	for (size_t i = 0; i < model->script.steps.count; i++)
		model->rule_ns[model->script.steps.items[i].rule] +=
			model->script.steps.items[i].ns + 1;
}

void model_deinit(struct model *model)
{
	recording_deinit(&model->recording);
	script_deinit(&model->script);
	lvr_intern_deinit(&model->contexts);
	free(model->context_ns.items);
	free(model->label_ns.items);
	free(model->charges.items);
	free(model->locks.items);
	free(model->members);
	free(model->crews.items);
}

uint32_t model_thread_of(const struct model *model, uint32_t step)
{
	const struct script *script = &model->script;
	return (uint32_t)COUNT_LEADING(i, model->recording.threads.count + 1,
				       script->starts.items[i] <= step) -
	       1;
}
