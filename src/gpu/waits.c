#include "gpu/waits.h"

#include "gpu/calls.h"
#include "gpu/queues.h"
#include "gpu/turns.h"

/** The end of a thread's last call, or 0. */
static uint32_t end_of_thread(struct builder *builder, struct thread *thread)
{
	if (!thread->end || thread->open_label == IN_HOST)
		return thread->end;
	follow(builder, thread->end, IN_API, 0);
	thread->end = graph_add_moment(builder->graph, thread->open_until);
	thread->open_label = IN_HOST;
	return thread->end;
}

/** Shorten an edge by up to `ns`, but not the operation in it. Returns by how much. */
static int64_t take_delay(struct builder *builder, struct graph_edge *edge, int64_t ns)
{
	bool has_op = edge->label < builder->work->ops.count;
	int64_t delay = has_op		      ? edge->ns - op_ns(&builder->ops[edge->label]) :
			edge->label == IN_API ? edge->ns :
						0;
	ns = LESSER(ns, GREATER(delay, 0));
	edge->ns -= ns;
	builder->hashed |= ns > 0;
	return ns;
}

/** Take lever's hashing out of the call between two moments, and out of its work's launch. */
static void take_out_hashing(struct builder *builder, const struct gpu_call *call, uint32_t called,
			     uint32_t end)
{
	struct graph *graph = builder->graph;
	VECTOR(struct graph_edge *) path = { 0 };
	for (uint32_t moment = end; moment > called; moment = VECTOR_LAST(&path)->from)
		VECTOR_PUSH(&path, (struct graph_edge *)graph_critical_edge(graph, moment));
	for (size_t i = graph_first_edge(graph, called + 1); i < graph_first_edge(graph, end);
	     i++) {
		if (!call->blocking && graph->edges.items[i].from == called && path.count == 1)
			take_delay(builder, &graph->edges.items[i], call->hashing_ns);
	}
	int64_t left = call->hashing_ns;
	for (size_t i = 0; i < path.count; i++)
		left -= take_delay(builder, path.items[i], left);
	free(path.items);
}

/** Give each moment the time that its shortened edges allow. */
static void retime(struct graph *graph)
{
	int64_t *times = graph->times.items;
	for (size_t node = 1; node < graph->times.count; node++) {
		struct graph_edge *edge = &graph->edges.items[graph_first_edge(graph, node)];
		struct graph_edge *pin = edge->label == PERHAPS && !edge->from ? edge++ : NULL;
		for (times[node] = INT64_MIN;
		     edge < &graph->edges.items[graph->edge_ends.items[node]]; edge++)
			times[node] = GREATER(times[node], times[edge->from] + edge->ns);
		if (pin)
			pin->ns = times[node] - times[0];
	}
}

/** IN_HOST, unless the time from a moment until `call` may be in calls that the trace lacks. */
static uint32_t label_of_gap(const struct builder *builder, uint32_t from,
			     const struct gpu_call *call)
{
	const struct gpu_work *work = builder->work;
	bool hides_wait =
		work->filtered &&
		last_to_end(builder, call->scope, time_of(builder, from) + LATENCY_NS, call->start);
	return hides_wait || (work->thinned && call->skips_ids) ? IN_UNKNOWN : IN_HOST;
}

static uint32_t begin_step(struct builder *builder, const struct step *step,
			   const struct gpu_call *call)
{
	struct thread *thread = &builder->threads[call->thread];
	if (step->after_thread == NONE && !gpu_work_is_partial(builder->work)) {
		follow(builder, thread->end, thread->end ? thread->open_label : IN_HOST, 0);
		return graph_add_moment(builder->graph, call->start);
	}
	uint32_t turn = step->after_thread == NONE ?
				0 :
				end_of_thread(builder, &builder->threads[step->after_thread]);
	uint32_t last = end_of_thread(builder, thread);
	follow(builder, last, label_of_gap(builder, last, call), 0);
	if (turn && time_of(builder, turn) <= call->start)
		follow(builder, turn, label_of_gap(builder, turn, call), 0);
	return graph_add_moment(builder->graph, call->start);
}

static void add_step(struct builder *builder, const struct step *step)
{
	struct gpu_call call = builder->work->calls.items[step->call];
	struct thread *thread = &builder->threads[call.thread];
	call.end = GREATER(call.end, builder->work->calls.items[step->last_call].end);
	// A loop of polls that ends just after some work does was waiting for it.
	call.may_wait |= step->last_call != step->call;
	queues_add_orphans(builder, call.end);
	uint32_t called = begin_step(builder, step, &call);
	calls_add(builder, &call, label_of_call(builder->work, step->last_call), called);
	if (builder->waits->is_as_recorded)
		VECTOR_PUSH(&builder->waits->calls,
			    (struct gpu_host_call){ call.end, call.thread, called, thread->end });
	else if (call.hashing_ns)
		take_out_hashing(builder, &call, called, end_of_thread(builder, thread));
}

static void add_end(struct builder *builder)
{
	const struct gpu_work *work = builder->work;
	uint32_t end = 0;
	queues_add_orphans(builder, TIME_MAX);
	for (uint32_t i = 0; i < intern_count(&work->threads); i++)
		end = join_moments(builder, end, end_of_thread(builder, &builder->threads[i]));
	for (uint32_t i = 0; i < work->queue_flags.count; i++)
		end = join_moments(builder, end, queues_join_one(builder, i));
	follow(builder, end, IN_HOST, 0);
	graph_add_moment(builder->graph, time_of(builder, end));
	builder->waits->recorded_ns = time_of(builder, end) - time_of(builder, 0);
}

static void builder_deinit(struct builder *builder)
{
	for (size_t i = 0; i < builder->work->queue_flags.count; i++) {
		free(builder->queues[i].tails.items);
		free(builder->queues[i].ids.items);
	}
	for (size_t i = 0; i < builder->work->scopes; i++)
		free(builder->scopes[i].running.items);
	for (uint32_t i = 0; i < intern_count(&builder->work->devices); i++)
		free(builder->devices[i].blocking.items);
	void *blocks[] = { builder->threads,
			   builder->queues,
			   builder->devices,
			   builder->scopes,
			   builder->events.items,
			   builder->nodes,
			   builder->ends,
			   builder->by_end.items,
			   builder->gates.items,
			   builder->orphans.items,
			   builder->after_hashing.items };
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		free(blocks[i]);
	lvr_intern_deinit(&builder->event_keys);
}

static void build(struct gpu_waits *waits, struct gpu_work *work)
{
	struct steps steps;
	gpu_list_steps(work, &steps);
	waits->runs_threads_at_once = steps.runs_threads_at_once;
	CLEANUP(builder_deinit)
	struct builder builder = {
		.work = work,
		.ops = work->ops.items,
		.waits = waits,
		.graph = &waits->graph,
		.threads = allocate(intern_count(&work->threads), sizeof(struct thread)),
		.queues = allocate(work->queue_flags.count, sizeof(struct queue)),
		.devices = allocate(intern_count(&work->devices), sizeof(struct device)),
		.scopes = allocate(work->scopes, sizeof(struct scope)),
		.nodes = allocate(intern_count(&work->nodes) + 1, sizeof(uint32_t)),
		.ends = allocate(work->ops.count, sizeof(uint32_t)),
	};
	int64_t first = steps.count ? work->calls.items[steps.items[0].call].start : TIME_MAX;
	graph_add_moment(builder.graph, queues_index_ops(&builder, first));
	for (size_t i = 0; i < steps.count; i++)
		add_step(&builder, &steps.items[i]);
	add_end(&builder);
	free(steps.items);
	free(work->waits.items);
	memset(&work->waits, 0, sizeof(work->waits));
	if (waits->is_as_recorded)
		return;
	for (size_t i = 0; i < builder.after_hashing.count; i++)
		waits->graph.edges
			.items[graph_first_edge(&waits->graph, builder.after_hashing.items[i])]
			.ns = 0;
	if (builder.hashed || builder.after_hashing.count)
		retime(builder.graph);
}

void gpu_waits_init(struct gpu_waits *waits, struct gpu_work *work)
{
	*waits = (struct gpu_waits){ 0 };
	build(waits, work);
}

void gpu_waits_init_as_recorded(struct gpu_waits *waits, struct gpu_work *work)
{
	*waits = (struct gpu_waits){ .is_as_recorded = true };
	build(waits, work);
}
