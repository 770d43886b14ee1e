/* The host's side of the graph of waits: what each call waits for, and makes wait. */
#include "gpu/waits.h"

#include "gpu/queues.h"
#include "gpu/turns.h"
#include "util/nomalloc/sort.h"

#define QUEUE_FULL 900 // CUDA's launches block once about 1,024 operations are pending.

/** The moment that a wait is for: 0 if it is for nothing, and NONE if the trace does not say. */
static uint32_t awaited_by(struct builder *builder, const struct gpu_wait *wait, int64_t until)
{
	if (wait->event) {
		struct work_id key = { wait->owner.scope, wait->event };
		uint32_t i = lvr_intern_find(&builder->event_keys, STR_OF(key));
		return i == INTERN_NONE ? NONE : builder->events.items[i];
	}
	if (wait->awaited_queue == NONE)
		return queues_join_all(builder, wait->owner.scope, until);
	const struct queue *queue = &builder->queues[wait->awaited_queue];
	if (queue->untimed)
		return NONE;
	if (!wait->before_call)
		return queues_join_one(builder, wait->awaited_queue);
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
			queue->tail =
				join_moments(builder, queues_join_one(builder, waits[i].queue),
					     known ? moment : 0);
		} else if (waits[i].waiter != WAITER_HOST) {
			builder->gate_unknown |= !known;
			VECTOR_PUSH(&builder->gates, known ? moment : 0);
		} else if (!known || (!waits[i].event && waits[i].awaited_queue == NONE &&
				      scope_of(builder, call->id.scope)->untimed)) {
			unknown = true;
		} else if (time_of(builder, moment) <= until + SKEW_NS) {
			awaited = join_moments(builder, awaited, moment);
		}
	}
	builder->threads[call->thread].held |= call->waits_for_event && !named;
	if (!named && call->blocking == BLOCKS_FOR_EARLIER_WORK) {
		unknown = scope_of(builder, call->id.scope)->untimed;
		awaited = queues_join_all(builder, call->id.scope, until);
		awaited = time_of(builder, awaited) <= until + SKEW_NS ? awaited : 0;
	} else if (!named && call->may_wait) {
		awaited = cause_of_delay(builder, call->id.scope, call->start, until);
	}
	called = join_moments(builder, called, awaited);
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
			moment = queues_join_one(builder, waits[i].queue);
		for (size_t k = 0; !work_end && k < builder->gates.count; k++)
			moment = join_moments(builder, moment, builder->gates.items[k]);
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
		queues_add_orphans_of(builder, &builder->queues[op->queue], op->start);
	else if (op->kind == OP_ALLOC || op->kind == OP_FREE)
		op->start = LESSER(GREATER(op->start, time_of(builder, called)), op->end);
	int64_t launch_ns = call->blocking ? 0 : call->end - call->start;
	follow(builder, called, IN_API, launch_ns);
	int64_t ready =
		GREATER(time_of(builder, called), LESSER(call->start + launch_ns, op->start));
	ready = follow_if_over(builder, before, op->start, ready);
	for (size_t i = 0; i < builder->gates.count; i++)
		ready = follow_if_over(builder, builder->gates.items[i], op->start, ready);
	if (op->queue == NONE)
		return queues_finish_op(builder, graph_add_moment(builder->graph, op->start),
					index);
	bool held = builder->gate_unknown || builder->threads[call->thread].held;
	builder->threads[call->thread].held = false;
	return queues_finish_op(builder, queues_start_op(builder, op, ready, held), index);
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
	int64_t first = call->first_op == NONE ? call->end : ops[call->first_op].start;
	int64_t until = first > call->start ? LESSER(call->end, first) : call->end;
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
	queues_add_orphans(builder, call.end);
	follow(builder, builder->threads[call.thread].end, IN_HOST, 0);
	uint32_t turn = step->after_thread == NONE ? 0 : builder->threads[step->after_thread].end;
	if (turn && time_of(builder, turn) <= call.start)
		follow(builder, turn, IN_HOST, 0);
	// A loop of polls that ends just after some work does was waiting for it.
	call.may_wait |= step->last_call != step->call;
	add_call(builder, &call, graph_add_moment(builder->graph, call.start));
}

static void add_end(struct builder *builder)
{
	int64_t last = time_of(builder, 0);
	queues_add_orphans(builder, TIME_MAX);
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
	void *blocks[] = { builder->threads,	  builder->queues,	 builder->devices,
			   builder->scopes.items, builder->events.items, builder->nodes.items,
			   builder->ends,	  builder->by_end.items, builder->gates.items,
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
	graph_add_moment(builder.graph, queues_index_ops(&builder, first));
	for (size_t i = 0; i < steps.count; i++)
		add_step(&builder, &steps.items[i]);
	add_end(&builder);
	free(steps.items);
}
