#include "gpu/queues.h"

#include "util/nomalloc/sort.h"

#define STALL_NS \
	20000000 // Work that starts this late, with no cause in sight, waited for something.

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

uint32_t queues_start_op(struct builder *builder, const struct gpu_op *op, int64_t ready, bool held)
{
	struct queue *queue = &builder->queues[op->queue];
	ready = follow_if_over(builder, queue->tail, op->start, ready);
	// Kernels of one stream may overlap a little.
	if (queue->tail && time_of(builder, queue->tail) > op->start + SKEW_NS &&
	    queue->ops.count) {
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

uint32_t queues_finish_op(struct builder *builder, uint32_t start, uint32_t index)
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
				      join_moments(builder, queue->tail, end) :
				      end;
	if (flags & QUEUE_LEGACY_DEFAULT)
		builder->devices[op->device].legacy_tail = end;
	else if (flags & QUEUE_BLOCKING)
		VECTOR_PUSH(&builder->devices[op->device].blocking, end);
	heap_push(&scope_of(builder, op->id.scope)->running, builder->ops, index);
	builder->queued++;
	return end;
}

void queues_add_orphans_of(struct builder *builder, struct queue *queue, int64_t time)
{
	while (queue->orphan && builder->ops[queue->orphan - 1].start <= time) {
		uint32_t index = queue->orphan - 1;
		queue->orphan = builder->ops[index].next + 1;
		follow(builder, 0, IN_HOST, 0);
		queues_finish_op(
			builder,
			queues_start_op(builder, &builder->ops[index], time_of(builder, 0), false),
			index);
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

uint32_t queues_join_all(struct builder *builder, uint64_t key, int64_t time)
{
	struct scope *scope = scope_of(builder, key);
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
	uint32_t moment = queue->tail;
	if (!(builder->work->queue_flags.items[number] & QUEUE_OUT_OF_ORDER))
		return moment;
	for (; queue->unawaited < queue->ops.count; queue->unawaited++)
		moment = join_moments(builder, moment,
				      builder->ends[queue->ops.items[queue->unawaited]]);
	return queue->tail = moment;
}

static int by_end(const void *left, const void *right, void *context)
{
	const struct gpu_op *ops = context;
	return COMPARE(ops[*(const uint32_t *)left].end, ops[*(const uint32_t *)right].end);
}

int64_t queues_index_ops(struct builder *builder, int64_t start)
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
		qsort_r(builder->by_end.items, builder->by_end.count, sizeof(uint32_t), by_end,
			ops);
	return start == TIME_MAX ? 0 : start;
}
