#include "gpu/queues.h"

// Work that starts this late, with no cause in sight, waited for something.
#define STALL_NS 20000000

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

static int64_t follow_graph(struct builder *builder, const struct gpu_op *op, int64_t ready)
{
	const struct gpu_edge *edges = builder->work->edges.items;
	size_t count = builder->work->edges.count;
	for (size_t i = COUNT_LEADING(k, count, edges[k].node < op->node);
	     i < count && edges[i].node == op->node; i++)
		ready = follow_if_over(builder, builder->nodes[edges[i].after], op->start, ready);
	return ready;
}

/** Kernels of one stream may overlap a little, and then the second starts before the first ends. */
static int64_t follow_queue(struct builder *builder, const struct gpu_op *op, int64_t ready)
{
	const struct queue *queue = &builder->queues[op->queue];
	if (!queue->last_op || time_of(builder, queue->tail) <= op->start + SKEW_NS)
		return follow_if_over(builder, queue->tail, op->start, ready);
	const struct gpu_op *before = &builder->ops[queue->last_op - 1];
	bool in_graph = op->call != NONE && builder->work->calls.items[op->call].launches_graph;
	if (before->start > op->start || before->end > op->end ||
	    (in_graph && before->call == op->call) ||
	    builder->work->queue_flags.items[op->queue] & QUEUE_OUT_OF_ORDER)
		return ready;
	follow(builder, builder->ends[queue->last_op - 1], IN_API, 0);
	return GREATER(ready, LESSER(before->end, op->start));
}

uint32_t queues_suspect_all(struct builder *builder, uint32_t scope, uint32_t moment,
			    uint32_t since)
{
	const uint32_t *recent = builder->scopes[scope].queues;
	for (size_t i = 0; i < QUEUES_SUSPECTED && recent[i]; i++) {
		const index_list *tails = &builder->queues[recent[i] - 1].tails;
		size_t count = COUNT_LEADING(k, tails->count, !since || tails->items[k] < since);
		moment = perhaps_after(builder, moment, count ? tails->items[count - 1] : 0);
	}
	return moment;
}

/** A node may have waited for the latest node on each other stream that was over when it started.
 */
static uint32_t suspect_nodes(struct builder *builder, const struct gpu_op *op, uint32_t start)
{
	const uint32_t *recent = builder->scopes[op->scope].queues;
	for (size_t i = 0; i < QUEUES_SUSPECTED && recent[i]; i++) {
		const struct queue *queue = &builder->queues[recent[i] - 1];
		if (recent[i] - 1 == op->queue || builder->ops[queue->last_op - 1].call != op->call)
			continue;
		size_t count = COUNT_LEADING(k, queue->tails.count,
					     time_of(builder, queue->tails.items[k]) <= op->start);
		start = perhaps_after(builder, start, count ? queue->tails.items[count - 1] : 0);
	}
	return start;
}

/** Whether a kernel's late start is put down to other kernels, which left no room on the device. */
static bool follow_crowding(struct builder *builder, const struct gpu_op *op, int64_t ready)
{
	int64_t delay = op->start - ready;
	uint32_t other =
		op->kind == OP_KERNEL && delay > WAKE_NS ? running_kernel(builder, op) : NONE;
	if (other == NONE)
		return false;
	// Room comes free as a kernel's last blocks run.
	if (builder->ends[other] && builder->ops[other].end - op->start <
					    LESSER(delay, op->start - builder->ops[other].start))
		follow(builder, builder->ends[other], IN_API, 0);
	return true;
}

uint32_t queues_start_op(struct builder *builder, const struct gpu_op *op, int64_t ready,
			 enum suspects suspects)
{
	struct queue *queue = &builder->queues[op->queue];
	ready = follow_queue(builder, op, ready);
	ready = follow_default_stream(builder, op, ready);
	ready = op->node ? follow_graph(builder, op, ready) : ready;
	uint32_t cause = cause_of_delay(builder, op->scope, ready, op->start);
	follow_if_over(builder, cause, op->start, ready);
	if (queue->held || queue->untimed)
		suspects = GREATER(suspects, SUSPECT_USER_EVENT);
	queue->held = queue->untimed = false;

	bool explained =
		cause || follow_crowding(builder, op, ready) || suspects == SUSPECT_NOTHING ||
		op->start - ready <= (suspects == SUSPECT_LONG_DELAYS ? STALL_NS : WAKE_NS);
	uint32_t start = graph_add_moment(builder->graph, explained ? op->start : ready);
	if (!explained)
		return wait_unknown(builder, start, op->start);
	if (suspects == SUSPECT_ANY_QUEUE)
		return queues_suspect_all(builder, op->scope, start,
					  builder->scopes[op->scope].recorded);
	return suspects == SUSPECT_ITS_GRAPH ? suspect_nodes(builder, op, start) : start;
}

/** Turn the last moment, an operation's start, into its end. That keeps the graph small. */
static bool extend_start(struct builder *builder, uint32_t index)
{
	struct graph *graph = builder->graph;
	struct graph_edge *first =
		&graph->edges.items[graph_first_edge(graph, graph->times.count - 1)];
	struct graph_edge *end = graph->edges.items + graph->edges.count;
	for (const struct graph_edge *edge = first; edge < end; edge++) {
		if (edge->label != IN_API)
			return false;
	}
	for (struct graph_edge *edge = first; edge < end; edge++)
		*edge = (struct graph_edge){ edge->ns + op_ns(&builder->ops[index]), edge->from,
					     index };
	VECTOR_LAST(&graph->times) = builder->ops[index].end;
	return true;
}

static void add_tail(struct queue *queue, uint32_t moment, uint32_t scope, uint64_t id)
{
	VECTOR_PUSH(&queue->tails, moment);
	id = queue->ids.count ? GREATER(id, VECTOR_LAST(&queue->ids)) : id;
	if (scope_is_file(scope))
		VECTOR_PUSH(&queue->ids, id);
}

static void note_use(struct scope *scope, uint32_t queue)
{
	size_t at = 0;
	while (at < QUEUES_SUSPECTED - 1 && scope->queues[at] != queue + 1)
		at++;
	for (; at; at--)
		scope->queues[at] = scope->queues[at - 1];
	scope->queues[0] = queue + 1;
}

uint32_t queues_finish_op(struct builder *builder, uint32_t start, uint32_t index, bool keep_start)
{
	const struct gpu_op *op = &builder->ops[index];
	uint32_t end = start;
	if (keep_start || !extend_start(builder, index)) {
		follow(builder, start, index, 0);
		end = graph_add_moment(builder->graph, op->end);
	}
	if (op_is_copy(op) && !op->parts && op->hashed_after_ns && !keep_start) {
		follow(builder, end, IN_API, 0);
		end = graph_add_moment(builder->graph,
				       LESSER(op->end + op->hashed_after_ns, TIME_MAX));
		VECTOR_PUSH(&builder->after_hashing, end);
	}
	builder->ends[index] = end;
	if (op->node)
		builder->nodes[op->node] = end;
	if (op->queue == NONE)
		return end;

	struct queue *queue = &builder->queues[op->queue];
	unsigned flags = builder->work->queue_flags.items[op->queue];
	bool overlaps = queue->tail && time_of(builder, queue->tail) > op->start + SKEW_NS;
	if (!(flags & QUEUE_OUT_OF_ORDER))
		queue->tail = overlaps ? join_moments(builder, queue->tail, end) : end;
	add_tail(queue, flags & QUEUE_OUT_OF_ORDER ? end : queue->tail, op->scope,
		 op->call == NONE ? 0 : builder->work->calls.items[op->call].id);
	queue->last_op = index + 1;
	note_use(&builder->scopes[op->scope], op->queue);
	if (flags & QUEUE_LEGACY_DEFAULT)
		builder->devices[op->device].legacy_tail = end;
	else if (flags & QUEUE_BLOCKING)
		VECTOR_PUSH(&builder->devices[op->device].blocking, end);
	heap_push(&builder->scopes[op->scope].running, builder->ops, index);
	builder->queued++;
	return end;
}

void queues_hold(struct builder *builder, uint32_t number, uint32_t moment,
		 const struct gpu_call *call)
{
	struct queue *queue = &builder->queues[number];
	queue->tail = join_moments(builder, queues_join_one(builder, number), moment);
	if (!(builder->work->queue_flags.items[number] & QUEUE_OUT_OF_ORDER))
		add_tail(queue, queue->tail, call->scope, call->id);
}

void queues_add_orphans_of(struct builder *builder, struct queue *queue, int64_t time)
{
	while (queue->orphan && builder->ops[queue->orphan - 1].start <= time) {
		uint32_t index = queue->orphan - 1;
		queue->orphan = builder->ops[index].next + 1;
		follow(builder, 0, IN_HOST, 0);
		queues_finish_op(builder,
				 queues_start_op(builder, &builder->ops[index], time_of(builder, 0),
						 SUSPECT_LONG_DELAYS),
				 index, false);
	}
}

void queues_add_orphans(struct builder *builder, int64_t time)
{
	for (; builder->next_orphan < builder->orphans.count; builder->next_orphan++) {
		const struct gpu_op *op =
			&builder->ops[builder->orphans.items[builder->next_orphan]];
		if (op->start > time)
			return;
		queues_add_orphans_of(builder, &builder->queues[op->queue], op->start);
	}
}

uint32_t queues_join_all(struct builder *builder, uint32_t number, int64_t time)
{
	struct scope *scope = &builder->scopes[number];
	int64_t latest = INT64_MIN;
	while (scope->running.count && builder->ops[scope->running.items[0]].end <= time + SKEW_NS)
		latest = follow_if_over(builder,
					builder->ends[heap_pop(&scope->running, builder->ops)],
					time, latest);
	if (latest != INT64_MIN) {
		latest = follow_if_over(builder, scope->joined, TIME_MAX, latest);
		scope->joined = graph_add_moment(builder->graph, latest);
	}
	return scope->joined;
}

uint32_t queues_join_one(struct builder *builder, uint32_t number)
{
	struct queue *queue = &builder->queues[number];
	unsigned flags = builder->work->queue_flags.items[number];
	for (; flags & QUEUE_OUT_OF_ORDER && queue->unawaited < queue->tails.count;
	     queue->unawaited++)
		queue->tail =
			join_moments(builder, queue->tail, queue->tails.items[queue->unawaited]);
	if (!(flags & (QUEUE_LEGACY_DEFAULT | QUEUE_BLOCKING)))
		return queue->tail;

	// An event or a wait takes its turn between CUDA's default stream and the others, as work
	// does.
	const uint64_t *name = (const void *)intern_get(&builder->work->queues, number).data;
	struct gpu_device key = { name[0], (int64_t)name[1] };
	uint32_t index = lvr_intern_find(&builder->work->devices, STR_OF(key));
	if (index == INTERN_NONE)
		return queue->tail;
	struct device *device = &builder->devices[index];
	if (!(flags & QUEUE_LEGACY_DEFAULT))
		return join_moments(builder, queue->tail, device->legacy_tail);
	while (device->blocking.count)
		queue->tail = join_moments(builder, queue->tail,
					   device->blocking.items[--device->blocking.count]);
	return device->legacy_tail = queue->tail;
}

int64_t queues_index_ops(struct builder *builder, int64_t start)
{
	struct gpu_op *ops = builder->ops;
	VECTOR(struct timed) ends = { 0 };
	for (uint32_t i = 0; i < builder->work->ops.count; i++) {
		if (ops[i].queue == NONE || ops[i].enqueued || ops[i].migrated ||
		    !op_is_own_step(&ops[i]))
			continue;
		VECTOR_PUSH(&ends, (struct timed){ ops[i].end, i });
		if (ops[i].call == NONE)
			VECTOR_PUSH(&builder->orphans, i);
	}
	for (size_t i = builder->orphans.count; i-- > 0;) {
		struct gpu_op *op = &ops[builder->orphans.items[i]];
		op->next = builder->queues[op->queue].orphan - 1;
		builder->queues[op->queue].orphan = builder->orphans.items[i] + 1;
		start = LESSER(start, op->start);
	}
	SORT_EVENTS(&ends, timed_by_time);
	for (size_t i = 0; i < ends.count; i++)
		VECTOR_PUSH(&builder->by_end, ends.items[i].index);
	free(ends.items);
	return start == TIME_MAX ? 0 : start;
}
