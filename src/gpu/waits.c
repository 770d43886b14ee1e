#include "gpu/waits.h"

#include "gpu/turns.h"
#include "util/nomalloc/sort.h"

#define SKEW_NS 2000 // By which the clocks of host and device may disagree.
#define LATENCY_NS 20000 // A call, or the start of an operation, may take this without any wait.
#define WAKE_NS 50000 // From the end of what is awaited until the waiter goes on, at most.
#define STALL_NS 20000000 // Work that starts this late, with no cause in sight, waited for something.
#define QUEUE_FULL 900 // CUDA's launches block once about 1,024 operations are pending.
#define CANDIDATES 16 // Of the operations that ended last before a moment, those that are tried.

typedef VECTOR(uint32_t) index_list;

struct queue {
	index_list ops; // Those added so far.
	uint32_t tail; // The moment by which they, and all that it was told to wait for, are over.
	uint32_t orphan; // Its next operation with no call, plus 1.
	uint32_t unawaited; // The first of `ops` that no wait for the whole queue has covered.
	bool untimed; // It has work with no times that nothing has waited for.
	bool held; // By an unknown event.
};

/** A process. */
struct scope {
	index_list running; // A heap by end, of the operations that `joined` does not cover.
	uint32_t joined; // A moment after all the others.
	bool untimed;
};

struct device {
	uint32_t legacy_tail; // Of CUDA's default stream.
	index_list blocking; // The ends of blocking streams' work since.
};

struct thread {
	uint32_t end; // Its last moment so far.
	bool held; // It told some stream to wait for some event, and the trace names neither.
};

struct builder {
	const struct gpu_work *work;
	struct gpu_op *ops;
	struct gpu_waits *waits;
	struct graph *graph;
	struct thread *threads;
	struct queue *queues;
	struct device *devices;
	VECTOR(struct scope) scopes;
	struct intern scope_keys;
	index_list events, nodes; // The moment of each event, and the end of each graph node.
	struct intern event_keys, node_keys;
	uint32_t *ends; // Each operation's last moment, once it is added.
	index_list by_end; // The operations on queues.
	index_list orphans; // By start.
	size_t next_orphan, queued;
	index_list gates; // What the current call's own work waits for.
	bool gate_unknown;
};

static int64_t time_of(const struct builder *builder, uint32_t moment)
{
	return builder->graph->times.items[moment];
}

/** The next moment comes after `from`. If it is not the last thing awaited, by `ns` at least. */
static void follow(struct builder *builder, uint32_t from, uint32_t label, int64_t ns)
{
	graph_add_edge(builder->graph, (struct graph_edge){ ns, from, label });
}

/** The same, unless the trace shows that it did not wait for that. Returns the later time. */
static int64_t follow_if_over(struct builder *builder, uint32_t from, int64_t time, int64_t ready)
{
	if (!from || time_of(builder, from) > time + SKEW_NS)
		return ready;
	follow(builder, from, IN_API, 0);
	return GREATER(ready, time_of(builder, from));
}

/** A moment that comes as soon as both have. Either may be 0. */
static uint32_t join(struct builder *builder, uint32_t a, uint32_t b)
{
	if (!a || !b || a == b)
		return a ? a : b;
	follow(builder, a, IN_API, 0);
	follow(builder, b, IN_API, 0);
	return graph_add_moment(builder->graph, GREATER(time_of(builder, a), time_of(builder, b)));
}

/** A moment at `time`, which `from` waited for for a reason that is not known. */
static uint32_t wait_unknown(struct builder *builder, uint32_t from, int64_t time)
{
	builder->waits->unknown++;
	follow(builder, 0, PINNED, time - time_of(builder, 0));
	follow(builder, from, IN_UNKNOWN, 0);
	return graph_add_moment(builder->graph, time);
}

static struct scope *scope_of(struct builder *builder, uint64_t scope)
{
	return KEYED(&builder->scopes, &builder->scope_keys, scope);
}

static void heap_push(index_list *heap, const struct gpu_op *ops, uint32_t op)
{
	size_t at = heap->count;
	VECTOR_PUSH(heap, op);
	for (; at && ops[heap->items[(at - 1) / 2]].end > ops[op].end; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = op;
}

static uint32_t heap_pop(index_list *heap, const struct gpu_op *ops)
{
	uint32_t *items = heap->items, first = items[0], last = items[--heap->count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count &&
			 ops[items[child + 1]].end < ops[items[child]].end;
		if (ops[items[child]].end >= ops[last].end)
			break;
		items[at] = items[child];
	}
	items[at] = last;
	return first;
}

static size_t count_ended(const struct builder *builder, int64_t time)
{
	return COUNT_LEADING(i, builder->by_end.count,
			     builder->ops[builder->by_end.items[i]].end <= time);
}

/** The end of the process's last operation to end after `from` and by `until`, or 0. */
static uint32_t last_to_end(const struct builder *builder, uint64_t scope, int64_t from,
			    int64_t until)
{
	size_t count = count_ended(builder, until + SKEW_NS);
	for (size_t i = count; i-- > 0 && count - i <= CANDIDATES;) {
		uint32_t op = builder->by_end.items[i];
		if (builder->ops[op].end <= from)
			break;
		if (builder->ends[op] && builder->ops[op].id.scope == scope)
			return builder->ends[op];
	}
	return 0;
}

/** The same, if it ended so shortly before `until` that it explains the delay since `from`. */
static uint32_t cause_of_delay(const struct builder *builder, uint64_t scope, int64_t from,
			       int64_t until)
{
	uint32_t end =
		until - from > LATENCY_NS ? last_to_end(builder, scope, from + LATENCY_NS, until) : 0;
	return end && until - time_of(builder, end) <= GREATER(WAKE_NS, (until - from) / 8) ? end :
											      0;
}

/** CUDA's default stream waits for the blocking ones, and they for it. */
static int64_t follow_default_stream(struct builder *builder, const struct gpu_op *op,
				     int64_t ready)
{
	struct device *device = &builder->devices[op->device];
	unsigned flags = builder->work->queue_flags.items[op->queue];
	if (flags & QUEUE_BLOCKING)
		ready = follow_if_over(builder, device->legacy_tail, op->start, ready);
	while (flags & QUEUE_LEGACY_DEFAULT && device->blocking.count)
		ready = follow_if_over(builder, device->blocking.items[--device->blocking.count],
				       op->start, ready);
	return ready;
}

static uint32_t *node_end(struct builder *builder, uint64_t scope, uint64_t node)
{
	struct work_id key = { scope, node };
	return KEYED(&builder->nodes, &builder->node_keys, key);
}

static int64_t follow_graph(struct builder *builder, const struct gpu_op *op, int64_t ready)
{
	const struct gpu_edge *edges = builder->work->edges.items;
	size_t count = builder->work->edges.count;
	for (size_t i = COUNT_LEADING(k, count, edges[k].node < op->node);
	     i < count && edges[i].node == op->node; i++)
		ready = follow_if_over(builder, *node_end(builder, op->id.scope, edges[i].after),
				       op->start, ready);
	return ready;
}

/** The moment at which work on a queue starts. The edge from its call is there already. */
static uint32_t start_queued(struct builder *builder, const struct gpu_op *op, int64_t ready,
			     bool held)
{
	struct queue *queue = &builder->queues[op->queue];
	ready = follow_if_over(builder, queue->tail, op->start, ready);
	// Kernels of one stream may overlap a little.
	if (queue->tail && time_of(builder, queue->tail) > op->start + SKEW_NS && queue->ops.count) {
		uint32_t before = VECTOR_LAST(&queue->ops);
		if (builder->ops[before].start <= op->start && !op->node) {
			follow(builder, builder->ends[before] - 1, before, 0);
			ready = GREATER(ready, op->start);
		}
	}
	ready = follow_default_stream(builder, op, ready);
	ready = op->node ? follow_graph(builder, op, ready) : ready;
	uint32_t cause = cause_of_delay(builder, op->id.scope, ready, op->start);
	follow_if_over(builder, cause, op->start, ready);
	held |= queue->held || queue->untimed;
	queue->held = queue->untimed = false;
	if (cause || op->start - ready <= (held ? WAKE_NS : STALL_NS))
		return graph_add_moment(builder->graph, op->start);
	return wait_unknown(builder, graph_add_moment(builder->graph, ready), op->start);
}

static uint32_t finish_op(struct builder *builder, uint32_t start, uint32_t index)
{
	const struct gpu_op *op = &builder->ops[index];
	follow(builder, start, index, 0);
	uint32_t end = builder->ends[index] = graph_add_moment(builder->graph, op->end);
	if (op->node)
		*node_end(builder, op->id.scope, op->node) = end;
	if (op->queue == NONE)
		return end;

	struct queue *queue = &builder->queues[op->queue];
	unsigned flags = builder->work->queue_flags.items[op->queue];
	VECTOR_PUSH(&queue->ops, index);
	if (!(flags & QUEUE_OUT_OF_ORDER))
		queue->tail = queue->tail && time_of(builder, queue->tail) > op->start + SKEW_NS ?
				      join(builder, queue->tail, end) :
				      end;
	if (flags & QUEUE_LEGACY_DEFAULT)
		builder->devices[op->device].legacy_tail = end;
	else if (flags & QUEUE_BLOCKING)
		VECTOR_PUSH(&builder->devices[op->device].blocking, end);
	heap_push(&scope_of(builder, op->id.scope)->running, builder->ops, index);
	builder->queued++;
	return end;
}

/** Work that was asked for before the trace began, and that starts on a queue by `time`. */
static void add_orphans_of(struct builder *builder, struct queue *queue, int64_t time)
{
	while (queue->orphan && builder->ops[queue->orphan - 1].start <= time) {
		uint32_t index = queue->orphan - 1;
		queue->orphan = builder->ops[index].next + 1;
		follow(builder, 0, IN_HOST, 0);
		finish_op(builder,
			  start_queued(builder, &builder->ops[index], time_of(builder, 0), false),
			  index);
	}
}

static void add_orphans(struct builder *builder, int64_t time)
{
	for (; builder->next_orphan < builder->orphans.count; builder->next_orphan++) {
		const struct gpu_op *op =
			&builder->ops[builder->orphans.items[builder->next_orphan]];
		if (op->start > time)
			return;
		add_orphans_of(builder, &builder->queues[op->queue], op->start);
	}
}

/** A moment after all the work that was over by `time`. Each operation costs one edge in all. */
static uint32_t join_all(struct builder *builder, uint64_t key, int64_t time)
{
	struct scope *scope = scope_of(builder, key);
	int64_t latest = INT64_MIN;
	while (scope->running.count && builder->ops[scope->running.items[0]].end <= time + SKEW_NS)
		latest = follow_if_over(builder,
					builder->ends[heap_pop(&scope->running, builder->ops)], time,
					latest);
	if (latest != INT64_MIN) {
		latest = follow_if_over(builder, scope->joined, TIME_MAX, latest);
		scope->joined = graph_add_moment(builder->graph, latest);
	}
	return scope->joined;
}

/** A moment after all that is on a queue so far. */
static uint32_t join_queue(struct builder *builder, uint32_t number)
{
	struct queue *queue = &builder->queues[number];
	uint32_t moment = queue->tail;
	if (!(builder->work->queue_flags.items[number] & QUEUE_OUT_OF_ORDER))
		return moment;
	for (; queue->unawaited < queue->ops.count; queue->unawaited++)
		moment = join(builder, moment, builder->ends[queue->ops.items[queue->unawaited]]);
	return queue->tail = moment;
}

/** The moment that a wait is for: 0 if it is for nothing, and NONE if the trace does not say. */
static uint32_t awaited_by(struct builder *builder, const struct gpu_wait *wait, int64_t until)
{
	if (wait->event) {
		struct work_id key = { wait->owner.scope, wait->event };
		uint32_t i = lvr_intern_find(&builder->event_keys, STR_OF(key));
		return i == INTERN_NONE ? NONE : builder->events.items[i];
	}
	if (wait->awaited_queue == NONE)
		return join_all(builder, wait->owner.scope, until);
	const struct queue *queue = &builder->queues[wait->awaited_queue];
	if (queue->untimed)
		return NONE;
	if (!wait->before_call)
		return join_queue(builder, wait->awaited_queue);
	size_t count = COUNT_LEADING(i, queue->ops.count,
				     builder->ops[queue->ops.items[i]].cause < wait->before_call);
	return count ? builder->ends[queue->ops.items[count - 1]] : 0;
}

/** Apply the waits that the trace names, and return the moment at which the call goes on. */
static uint32_t add_waits(struct builder *builder, const struct gpu_call *call, uint32_t called,
			  int64_t until)
{
	const struct gpu_wait *waits = builder->work->waits.items;
	bool named = false, unknown = false;
	uint32_t awaited = 0;
	for (uint32_t i = call->first_wait; i != NONE && !call->polls; i = waits[i].next) {
		if (!waits[i].waiter)
			continue;
		uint32_t moment = awaited_by(builder, &waits[i], until);
		bool known = moment != NONE;
		named = true;
		if (waits[i].waiter == WAITER_QUEUE && waits[i].queue != NONE) {
			struct queue *queue = &builder->queues[waits[i].queue];
			queue->held |= !known;
			queue->tail = join(builder, join_queue(builder, waits[i].queue),
					   known ? moment : 0);
		} else if (waits[i].waiter != WAITER_HOST) {
			builder->gate_unknown |= !known;
			VECTOR_PUSH(&builder->gates, known ? moment : 0);
		} else if (!known || (!waits[i].event && waits[i].awaited_queue == NONE &&
				      scope_of(builder, call->id.scope)->untimed)) {
			unknown = true;
		} else if (time_of(builder, moment) <= until + SKEW_NS) {
			awaited = join(builder, awaited, moment);
		}
	}
	builder->threads[call->thread].held |= call->waits_for_event && !named;
	if (!named && call->blocking == BLOCKS_FOR_EARLIER_WORK) {
		unknown = scope_of(builder, call->id.scope)->untimed;
		awaited = join_all(builder, call->id.scope, until);
		awaited = time_of(builder, awaited) <= until + SKEW_NS ? awaited : 0;
	} else if (!named && call->may_wait) {
		awaited = cause_of_delay(builder, call->id.scope, call->start, until);
	}
	called = join(builder, called, awaited);
	if (!unknown)
		return called;
	scope_of(builder, call->id.scope)->untimed &= named;
	return until - time_of(builder, called) > WAKE_NS ? wait_unknown(builder, called, until) :
							    called;
}

static void add_events(struct builder *builder, const struct gpu_call *call, uint32_t work_end)
{
	const struct gpu_wait *waits = builder->work->waits.items;
	for (uint32_t i = call->first_wait; i != NONE; i = waits[i].next) {
		if (waits[i].waiter)
			continue;
		uint32_t moment = work_end;
		if (!moment && waits[i].queue != NONE)
			moment = join_queue(builder, waits[i].queue);
		for (size_t k = 0; !work_end && k < builder->gates.count; k++)
			moment = join(builder, moment, builder->gates.items[k]);
		struct work_id key = { call->id.scope, waits[i].event };
		*KEYED(&builder->events, &builder->event_keys, key) =
			!work_end && builder->gate_unknown ? NONE : moment;
	}
}

/** Returns its end. `before` is the end of the last that the call waited for, or 0. */
static uint32_t add_op(struct builder *builder, const struct gpu_call *call, uint32_t called,
		       uint32_t before, uint32_t index)
{
	struct gpu_op *op = &builder->ops[index];
	if (op->queue != NONE)
		add_orphans_of(builder, &builder->queues[op->queue], op->start);
	else if (op->kind == OP_ALLOC || op->kind == OP_FREE)
		op->start = LESSER(GREATER(op->start, time_of(builder, called)), op->end);
	int64_t launch_ns = call->blocking ? 0 : call->end - call->start;
	follow(builder, called, IN_API, launch_ns);
	int64_t ready = GREATER(time_of(builder, called), LESSER(call->start + launch_ns, op->start));
	ready = follow_if_over(builder, before, op->start, ready);
	for (size_t i = 0; i < builder->gates.count; i++)
		ready = follow_if_over(builder, builder->gates.items[i], op->start, ready);
	if (op->queue == NONE)
		return finish_op(builder, graph_add_moment(builder->graph, op->start), index);
	bool held = builder->gate_unknown || builder->threads[call->thread].held;
	builder->threads[call->thread].held = false;
	return finish_op(builder, start_queued(builder, op, ready, held), index);
}

/** Work with no times of its own makes any wait for it one of unknown length. */
static bool is_modelled(struct builder *builder, const struct gpu_call *call,
			const struct gpu_op *op)
{
	if (op->enqueued) {
		scope_of(builder, op->id.scope)->untimed = true;
		if (op->queue != NONE)
			builder->queues[op->queue].untimed = true;
	}
	bool deferred = op->kind == OP_FREE && op->start > call->end;
	return !op->enqueued && !deferred && !op->migrated && op_is_own_step(op);
}

/** What a launch waited for because the driver had no room for it, or 0. */
static uint32_t room_for(const struct builder *builder, const struct gpu_call *call)
{
	if (call->first_op == NONE || call->end - call->start <= LATENCY_NS ||
	    builder->queued < count_ended(builder, call->start) + QUEUE_FULL)
		return 0;
	return last_to_end(builder, call->id.scope, call->start, call->end - SKEW_NS);
}

static void add_call(struct builder *builder, const struct gpu_call *call, uint32_t called)
{
	const struct gpu_op *ops = builder->ops;
	// What it waits for comes before its own work, unless that has only the call's times.
	const struct gpu_op *first = call->first_op == NONE ? NULL : &ops[call->first_op];
	int64_t until = first && first->start > call->start ? LESSER(call->end, first->start) :
							      call->end;
	builder->gates.count = 0;
	builder->gate_unknown = false;
	called = add_waits(builder, call, called, until);

	uint32_t room = room_for(builder, call), awaited = 0, staging = 0, end = 0;
	for (uint32_t i = call->first_op; i != NONE; i = ops[i].next) {
		if (!is_modelled(builder, call, &ops[i]))
			continue;
		end = add_op(builder, call, called, awaited, i);
		// An "async" copy from pageable memory holds its caller up too.
		bool holds = op_is_copy(&ops[i]) && !call->is_directive && !call->never_stages;
		if ((call->blocking || holds || ops[i].queue == NONE) &&
		    ops[i].end <= call->end + SKEW_NS)
			awaited = end;
		else if (holds && ops[i].start < call->end)
			staging = end;
	}
	add_events(builder, call, end);
	follow(builder, called, IN_API, 0);
	// It returns once the last of the data is under way.
	if (staging)
		graph_add_edge(builder->graph, *graph_critical_edge(builder->graph, staging));
	follow_if_over(builder, awaited, call->end, 0);
	follow_if_over(builder, room, call->end, 0);
	builder->threads[call->thread].end = graph_add_moment(builder->graph, call->end);
}

static void add_step(struct builder *builder, const struct step *step)
{
	struct gpu_call call = builder->work->calls.items[step->call];
	call.end = GREATER(call.end, builder->work->calls.items[step->last_call].end);
	add_orphans(builder, call.end);
	follow(builder, builder->threads[call.thread].end, IN_HOST, 0);
	uint32_t turn = step->after_thread == NONE ? 0 : builder->threads[step->after_thread].end;
	if (turn && time_of(builder, turn) <= call.start)
		follow(builder, turn, IN_HOST, 0);
	// A loop of polls that ends just after some work does was waiting for it.
	call.may_wait |= step->last_call != step->call;
	add_call(builder, &call, graph_add_moment(builder->graph, call.start));
}

static int by_end(const void *left, const void *right, void *context)
{
	const struct gpu_op *ops = context;
	return COMPARE(ops[*(const uint32_t *)left].end, ops[*(const uint32_t *)right].end);
}

/** Returns when the run begins. */
static int64_t index_ops(struct builder *builder, int64_t start)
{
	struct gpu_op *ops = builder->ops;
	for (uint32_t i = 0; i < builder->work->ops.count; i++) {
		if (ops[i].queue == NONE || ops[i].enqueued || ops[i].migrated ||
		    !op_is_own_step(&ops[i]))
			continue;
		VECTOR_PUSH(&builder->by_end, i);
		if (ops[i].call == NONE)
			VECTOR_PUSH(&builder->orphans, i);
	}
	for (size_t i = builder->orphans.count; i-- > 0;) {
		struct gpu_op *op = &ops[builder->orphans.items[i]];
		op->next = builder->queues[op->queue].orphan - 1;
		builder->queues[op->queue].orphan = builder->orphans.items[i] + 1;
		start = LESSER(start, op->start);
	}
	if (builder->by_end.count)
		qsort_r(builder->by_end.items, builder->by_end.count, sizeof(uint32_t), by_end, ops);
	return start == TIME_MAX ? 0 : start;
}

static void add_end(struct builder *builder)
{
	int64_t last = time_of(builder, 0);
	add_orphans(builder, TIME_MAX);
	follow(builder, 0, IN_HOST, 0);
	for (uint32_t i = 0; i < intern_count(&builder->work->threads); i++)
		last = follow_if_over(builder, builder->threads[i].end, TIME_MAX, last);
	for (size_t i = 0; i < builder->work->queue_flags.count; i++) {
		const struct queue *queue = &builder->queues[i];
		bool in_order = !(builder->work->queue_flags.items[i] & QUEUE_OUT_OF_ORDER);
		last = follow_if_over(builder, queue->tail, TIME_MAX, last);
		for (size_t k = queue->unawaited; !in_order && k < queue->ops.count; k++)
			last = follow_if_over(builder, builder->ends[queue->ops.items[k]], TIME_MAX,
					      last);
	}
	graph_add_moment(builder->graph, last);
}

static void builder_deinit(struct builder *builder)
{
	for (size_t i = 0; i < builder->work->queue_flags.count; i++)
		free(builder->queues[i].ops.items);
	for (size_t i = 0; i < builder->scopes.count; i++)
		free(builder->scopes.items[i].running.items);
	for (uint32_t i = 0; i < intern_count(&builder->work->devices); i++)
		free(builder->devices[i].blocking.items);
	void *blocks[] = { builder->threads,	   builder->queues,	 builder->devices,
			   builder->scopes.items,  builder->events.items, builder->nodes.items,
			   builder->ends,	   builder->by_end.items, builder->gates.items,
			   builder->orphans.items };
	for (size_t i = 0; i < ARRAY_SIZE(blocks); i++)
		free(blocks[i]);
	lvr_intern_deinit(&builder->scope_keys);
	lvr_intern_deinit(&builder->event_keys);
	lvr_intern_deinit(&builder->node_keys);
}

void gpu_waits_init(struct gpu_waits *waits, struct gpu_work *work)
{
	struct steps steps;
	gpu_list_steps(work, &steps);
	*waits = (struct gpu_waits){ .threads = steps.launching_threads };
	CLEANUP(builder_deinit)
	struct builder builder = {
		.work = work,
		.ops = work->ops.items,
		.waits = waits,
		.graph = &waits->graph,
		.threads = allocate(intern_count(&work->threads), sizeof(struct thread)),
		.queues = allocate(work->queue_flags.count, sizeof(struct queue)),
		.devices = allocate(intern_count(&work->devices), sizeof(struct device)),
		.ends = allocate(work->ops.count, sizeof(uint32_t)),
	};
	int64_t first = steps.count ? work->calls.items[steps.items[0].call].start : TIME_MAX;
	graph_add_moment(builder.graph, index_ops(&builder, first));
	for (size_t i = 0; i < steps.count; i++)
		add_step(&builder, &steps.items[i]);
	add_end(&builder);
	free(steps.items);
}
