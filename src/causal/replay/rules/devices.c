/*
 * Work on GPUs. gpu/waits.h has a graph of what waited for what there. Each of its moments becomes
 * a counter, which is full once all the edges to it are over. The host's own edges are left out, as
 * its threads are replayed: they post the moments of their calls, and await those that they need.
 */
#include "causal/replay/libraries.h"
#include "gpu/waits.h"

struct devices {
	struct plan *plan;
	const struct gpu_work *work;
	struct gpu_waits waits;
	uint32_t *threads; // By the work's number: the recording's, plus 1; or 0.
	struct node {
		uint32_t counter; // 0 if nothing on the host needs it.
		bool is_call;
	} * nodes;
};

static int64_t time_of(const struct devices *devices, int64_t on_trace)
{
	const struct recording *recording = devices->plan->recording;
	return GREATER(0, LESSER(on_trace - recording->origin, RUN_NS_MAX));
}

static struct need need_of(struct devices *devices, uint32_t moment)
{
	const struct graph *graph = &devices->waits.graph;
	struct node *node = &devices->nodes[moment];
	node->counter = node->counter ? node->counter : plan_object(devices->plan);
	return (struct need){ node->counter, node->is_call ?
						     1 :
						     graph->edge_ends.items[moment] -
							     graph_first_edge(graph, moment) };
}

static void match_threads(struct devices *devices)
{
	const struct recording *recording = devices->plan->recording;
	for (uint32_t i = 0; i < recording->threads.count; i++) {
		const struct track *track =
			catalog_track(recording->catalog, recording->threads.items[i].track);
		int64_t key[] = { track->process, track->tid };
		uint32_t number = lvr_intern_find(&devices->work->threads, STR_OF(key));
		if (number != INTERN_NONE)
			devices->threads[number] = i + 1;
	}
}

/** NONE if it was not recorded. */
static uint32_t caller_of(const struct devices *devices, const struct gpu_host_call *call)
{
	return devices->threads[call->thread] - 1;
}

static void plan_call(struct devices *devices, const struct gpu_host_call *call)
{
	const int64_t *times = devices->waits.graph.times.items;
	uint32_t thread = caller_of(devices, call);
	int64_t start = time_of(devices, times[call->called]);
	if (devices->nodes[call->called].counter)
		plan_post(devices->plan, moment_at(thread, start),
			  devices->nodes[call->called].counter, 1);
	if (call->goes_on == call->called)
		return;
	int64_t end = GREATER(time_of(devices, LESSER(times[call->goes_on], call->end)), start);
	plan_idle(devices->plan, thread, (struct span){ start, end });
	plan_await(devices->plan, moment_at(thread, end), need_of(devices, call->goes_on),
		   RULE_SURE);
}

static void plan_edge_to(struct devices *devices, uint32_t moment, const struct graph_edge *edge)
{
	const struct gpu_op *op = edge->label < devices->work->ops.count ?
					  &devices->work->ops.items[edge->label] :
					  NULL;
	struct device_edge made = { .to = devices->nodes[moment].counter,
				    .delay_ns = GREATER(edge->ns, 0),
				    .rule = edge->label == PERHAPS ? RULE_SUSPECTED : RULE_SURE };
	if (edge->from)
		made.from = need_of(devices, edge->from);
	else
		made.start = time_of(devices, devices->waits.graph.times.items[0]);
	if (op) {
		made.op_ns = LESSER(op_ns(op), made.delay_ns);
		made.delay_ns -= made.op_ns;
		made.op_site = op->site;
		made.op_kind = op->kind == OP_KERNEL ? CONTEXT_KERNEL :
			       op_is_copy(op)	     ? CONTEXT_COPY :
						       CONTEXT_DEVICE;
	}
	made.is_blind = edge->label == IN_UNKNOWN;
	devices->plan->rules |= RULE_BIT(made.rule);
	VECTOR_PUSH(&devices->plan->device_edges, made);
}

/** An edge comes from an earlier moment, so going backwards finds all that the host needs. */
static void plan_edges(struct devices *devices)
{
	const struct graph *graph = &devices->waits.graph;
	for (uint32_t moment = (uint32_t)graph->times.count; moment-- > 1;) {
		if (!devices->nodes[moment].counter || devices->nodes[moment].is_call)
			continue;
		for (size_t i = graph_first_edge(graph, moment); i < graph->edge_ends.items[moment];
		     i++)
			plan_edge_to(devices, moment, &graph->edges.items[i]);
	}
}

struct ending {
	int64_t time;
	uint32_t moment;
};

struct busy_times {
	VECTOR(struct span) spans; // In which some operation ran; in order, and apart.
	VECTOR(struct ending) ends; // Of the operations, in order.
};

static int by_time(const void *left, const void *right)
{
	return COMPARE(((const struct ending *)left)->time, ((const struct ending *)right)->time);
}

static void find_busy_times(const struct devices *devices, struct busy_times *ret)
{
	const struct graph *graph = &devices->waits.graph;
	for (uint32_t moment = 1; moment < graph->times.count; moment++) {
		uint32_t label = graph->edges.items[graph->edge_ends.items[moment] - 1].label;
		if (label >= devices->work->ops.count)
			continue;
		const struct gpu_op *op = &devices->work->ops.items[label];
		struct span span = { time_of(devices, op->start), time_of(devices, op->end) };
		VECTOR_PUSH(&ret->spans, span);
		VECTOR_PUSH(
			&ret->ends,
			(struct ending){ time_of(devices, graph->times.items[moment]), moment });
	}
	VECTOR_SORT(&ret->spans, span_by_start);
	VECTOR_SORT(&ret->ends, by_time);
	struct span *spans = ret->spans.items;
	size_t kept = 0;
	for (size_t i = 0; i < ret->spans.count; i++) {
		if (kept && spans[i].start <= spans[kept - 1].end)
			spans[kept - 1].end = GREATER(spans[kept - 1].end, spans[i].end);
		else
			spans[kept++] = spans[i];
	}
	ret->spans.count = kept;
}

/**
 * A driver's own thread waits for the device, or where that is a CPU does its work, and the graph
 * has both. What it then tells other threads comes after the work that had ended.
 */
static void plan_driver(struct devices *devices, const struct busy_times *busy, uint32_t number)
{
	const struct recording *recording = devices->plan->recording;
	const struct thread *thread = &recording->threads.items[number];
	for (size_t i = 0; i < busy->spans.count; i++)
		plan_idle(devices->plan, number,
			  (struct span){ GREATER(busy->spans.items[i].start, thread->start),
					 LESSER(busy->spans.items[i].end, thread->end) });
	size_t awaited = 0;
	for (const struct call *call = call_at(recording, thread->first_call); call;
	     call = call_at(recording, call->next)) {
		size_t ended =
			COUNT_LEADING(i, busy->ends.count, busy->ends.items[i].time < call->start);
		if (ended == awaited || !call_can_wake(call))
			continue;
		plan_await(devices->plan, moment_of(devices->plan, call, PHASE_BEFORE),
			   need_of(devices, busy->ends.items[ended - 1].moment), RULE_SURE);
		awaited = ended;
	}
}

static void plan_drivers(struct devices *devices)
{
	const struct recording *recording = devices->plan->recording;
	struct busy_times busy = { 0 };
	find_busy_times(devices, &busy);
	for (uint32_t i = 0; i < recording->threads.count; i++) {
		if (stack_is_in_driver(recording->catalog,
				       recording->threads.items[i].creator_stack))
			plan_driver(devices, &busy, i);
	}
	free(busy.spans.items);
	free(busy.ends.items);
}

void plan_devices(struct plan *plan)
{
	struct devices devices = { .plan = plan, .work = plan->recording->gpu };
	if (!devices.work)
		return;
	gpu_waits_init_as_recorded(&devices.waits, plan->recording->gpu);
	devices.threads = allocate(intern_count(&devices.work->threads) + 1, sizeof(uint32_t));
	devices.nodes = allocate(devices.waits.graph.times.count, sizeof(*devices.nodes));
	match_threads(&devices);
	const struct gpu_host_call *calls = devices.waits.calls.items;
	size_t count = devices.waits.calls.count;
	for (size_t i = 0; i < count; i++)
		devices.nodes[calls[i].called].is_call = caller_of(&devices, &calls[i]) != NONE;
	for (size_t i = 0; i < count; i++) {
		if (devices.nodes[calls[i].called].is_call && calls[i].goes_on != calls[i].called)
			need_of(&devices, calls[i].goes_on);
	}
	plan_drivers(&devices);
	plan_edges(&devices);
	for (size_t i = 0; i < count; i++) {
		if (devices.nodes[calls[i].called].is_call)
			plan_call(&devices, &calls[i]);
	}
	graph_deinit(&devices.waits.graph);
	free(devices.waits.calls.items);
	free(devices.threads);
	free(devices.nodes);
}
