#include "gpu/calls.h"

#include "gpu/queues.h"

#define QUEUE_FULL 900 // CUDA's launches block once about 1,024 operations are pending.

/** The moment that a wait is for: 0 if it is for nothing, and NONE if the trace does not say. */
static uint32_t awaited_by(struct builder *builder, const struct gpu_wait *wait, int64_t until)
{
	if (wait->by_event) {
		struct work_id key = { wait->event, wait->scope, 0 };
		uint32_t i = lvr_intern_find(&builder->event_keys, STR_OF(key));
		return i == INTERN_NONE ? NONE : builder->events.items[i];
	}
	if (wait->awaited_queue == NONE) {
		bool untimed = builder->scopes[wait->scope].untimed;
		builder->scopes[wait->scope].untimed &= wait->waiter != WAITER_HOST;
		return untimed ? NONE : queues_join_all(builder, wait->scope, until);
	}
	const struct queue *queue = &builder->queues[wait->awaited_queue];
	if (queue->untimed)
		return NONE;
	if (!wait->before_call)
		return queues_join_one(builder, wait->awaited_queue);
	size_t count = COUNT_LEADING(i, queue->ids.count, queue->ids.items[i] < wait->before_call);
	return count ? queue->tails.items[count - 1] : 0;
}

static uint32_t join_if_over(struct builder *builder, uint32_t moment, uint32_t other, int64_t time)
{
	return time_of(builder, other) <= time + SKEW_NS ? join_moments(builder, moment, other) :
							   moment;
}

/** Apply the waits that the trace names. Returns the moment at which the call goes on, or 0 if
 * none. */
static uint32_t add_named_waits(struct builder *builder, const struct gpu_call *call,
				uint32_t called, int64_t until)
{
	bool named = false, unknown = false;
	for (uint32_t i = call->first_wait; i && !call->polls;
	     i = builder->work->waits.items[i - 1].next) {
		const struct gpu_wait *wait = &builder->work->waits.items[i - 1];
		if (!wait->waiter)
			continue;
		uint32_t moment = awaited_by(builder, wait, until);
		bool known = moment != NONE;
		moment = known ? moment : 0;
		named = true;
		if (wait->waiter == WAITER_QUEUE && wait->queue != NONE) {
			builder->queues[wait->queue].held |= !known;
			queues_hold(builder, wait->queue, moment, call);
		} else if (wait->waiter != WAITER_HOST) {
			builder->gate_unknown |= !known;
			VECTOR_PUSH(&builder->gates, moment);
		} else {
			unknown |= !known;
			called = join_if_over(builder, called, moment, until);
		}
	}
	return !named ? 0 : unknown ? wait_unknown(builder, called, until) : called;
}

/** The same for a call whose waits must be worked out from the times. */
static uint32_t add_unnamed_waits(struct builder *builder, const struct gpu_call *call,
				  uint32_t called, int64_t until)
{
	struct thread *thread = &builder->threads[call->thread];
	struct scope *scope = &builder->scopes[call->scope];
	thread->held |= call->waits_for_event && !call->blocking;
	if (call->blocking != BLOCKS_FOR_EARLIER_WORK) {
		uint32_t cause = call->may_wait ?
					 cause_of_delay(builder, call->scope, call->start, until) :
					 0;
		if (cause && !call->polls)
			cause = queues_join_all(builder, call->scope, until);
		return join_if_over(builder, called, cause, until);
	}
	if (scope->untimed) {
		scope->untimed = !call->waits_for_all;
		return wait_unknown(builder, called, until);
	}
	if (call->waits_for_all)
		return join_if_over(builder, called, queues_join_all(builder, call->scope, until),
				    until);
	// PyTorch makes a copy blocking by waiting for its stream straight after it.
	if (thread->last_copy && !call->waits_for_event &&
	    builder->ops[thread->last_copy - 1].end <= until + SKEW_NS &&
	    until - GREATER(call->start, builder->ops[thread->last_copy - 1].end) <= LATENCY_NS)
		return join_moments(builder, called, builder->ends[thread->last_copy - 1]);
	called = join_moments(builder, called,
			      last_to_end(builder, call->scope, call->start, until));
	return queues_suspect_all(builder, call->scope, called,
				  call->waits_for_event ? scope->recorded : 0);
}

static void add_events(struct builder *builder, const struct gpu_call *call, uint32_t work_end)
{
	for (uint32_t i = call->first_wait; i; i = builder->work->waits.items[i - 1].next) {
		const struct gpu_wait *event = &builder->work->waits.items[i - 1];
		if (event->waiter)
			continue;
		uint32_t moment = work_end;
		bool unknown = !work_end && builder->gate_unknown;
		if (!work_end && event->queue != NONE) {
			moment = queues_join_one(builder, event->queue);
			unknown |= builder->queues[event->queue].untimed ||
				   builder->queues[event->queue].held;
		}
		for (size_t k = 0; !work_end && k < builder->gates.count; k++)
			moment = join_moments(builder, moment, builder->gates.items[k]);
		struct work_id key = { event->event, call->scope, 0 };
		*KEYED(&builder->events, &builder->event_keys, key) = unknown ? NONE : moment;
	}
}

/** Work with no times of its own makes any wait for it one of unknown length. */
static bool is_modelled(struct builder *builder, const struct gpu_call *call,
			const struct gpu_op *op)
{
	if (op->enqueued) {
		builder->scopes[op->scope].untimed = true;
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
	return last_to_end(builder, call->scope, call->start, call->end - SKEW_NS);
}

/** An "async" copy from or to pageable memory holds its caller up. */
static bool may_hold(const struct gpu_call *call, const struct gpu_op *op)
{
	return op_is_copy(op) && !call->never_stages && op->start < call->end;
}

/** A call while its work is being added. */
struct launch {
	const struct gpu_call *call;
	uint32_t called; // The moment after its own waits.
	uint32_t awaited; // The end of the last of its operations that it waited for, or 0.
	uint32_t awaited_op;
	uint32_t staging; // The end of a copy that was only under way when it returned, or 0.
	uint32_t room; // See room_for().
	bool was_held_up;
};

static enum suspects suspects_of(struct builder *builder, const struct gpu_call *call, uint32_t op)
{
	struct thread *thread = &builder->threads[call->thread];
	bool held = thread->held;
	thread->held = false;
	if (held)
		return SUSPECT_ANY_QUEUE;
	if (call->launches_graph && op != call->first_op && !builder->work->edges.count)
		return SUSPECT_ITS_GRAPH;
	if (builder->gate_unknown)
		return SUSPECT_USER_EVENT;
	return call->names_waits ? SUSPECT_NOTHING : SUSPECT_LONG_DELAYS;
}

/** Returns its end. */
static uint32_t add_op(struct builder *builder, struct launch *launch, uint32_t index)
{
	const struct gpu_call *call = launch->call;
	struct gpu_op *op = &builder->ops[index];
	int64_t ready = time_of(builder, launch->called);
	if (op->queue != NONE)
		queues_add_orphans_of(builder, &builder->queues[op->queue], op->start);
	else if (op->kind == OP_ALLOC || op->kind == OP_FREE)
		op->start = LESSER(GREATER(op->start, ready), op->end);

	// The time for which earlier work held the call up is none of the cost of a launch.
	launch->was_held_up |=
		launch->room ||
		(may_hold(call, op) && cause_of_delay(builder, op->scope, ready, op->start));
	int64_t launch_ns = call->blocking ? 0 : call->end - call->start;
	if (launch->was_held_up)
		launch_ns = LESSER(launch_ns, builder->threads[call->thread].launch_ns);
	if (launch->awaited && time_of(builder, launch->awaited) <= op->start + SKEW_NS)
		ready = follow_if_over(builder, launch->awaited, op->start, ready);
	else
		follow(builder, launch->called, IN_API, launch_ns);
	ready = GREATER(ready, LESSER(call->start + launch_ns, op->start));
	for (size_t i = 0; i < builder->gates.count; i++)
		ready = follow_if_over(builder, builder->gates.items[i], op->start, ready);

	bool awaited = (call->blocking || may_hold(call, op) || op->queue == NONE) &&
		       op->end <= call->end + SKEW_NS;
	bool staging = !awaited && may_hold(call, op);
	uint32_t start = op->queue == NONE ? graph_add_moment(builder->graph, op->start) :
					     queues_start_op(builder, op, ready,
							     suspects_of(builder, call, index));
	uint32_t end = queues_finish_op(builder, start, index, staging);
	launch->awaited = awaited ? end : launch->awaited;
	launch->awaited_op = awaited ? index : launch->awaited_op;
	launch->staging = staging ? end : launch->staging;
	return end;
}

/** Returns the end of its last operation, or 0. */
static uint32_t add_work(struct builder *builder, struct launch *launch)
{
	const struct gpu_call *call = launch->call;
	const struct gpu_op *ops = builder->ops;
	// A graph's nodes may be on any streams, but as a whole it has its place on that of the
	// first.
	uint32_t stream =
		call->launches_graph && call->first_op != NONE ? ops[call->first_op].queue : NONE;
	if (stream != NONE)
		VECTOR_PUSH(&builder->gates, queues_join_one(builder, stream));
	uint32_t end = 0, elsewhere = 0;
	for (uint32_t i = call->first_op; i != NONE; i = ops[i].next) {
		if (!is_modelled(builder, call, &ops[i]))
			continue;
		end = add_op(builder, launch, i);
		if (stream != NONE && ops[i].queue != stream)
			elsewhere = join_moments(builder, elsewhere, end);
	}
	if (elsewhere)
		queues_hold(builder, stream, elsewhere, call);

	struct thread *thread = &builder->threads[call->thread];
	bool one_copy = end && ops[call->first_op].next == NONE && op_is_copy(&ops[call->first_op]);
	thread->last_copy = one_copy ? call->first_op + 1 : 0;
	if (end && !call->blocking && !launch->was_held_up && !launch->awaited)
		thread->launch_ns = LESSER(call->end - call->start, LATENCY_NS);
	return end;
}

void calls_add(struct builder *builder, const struct gpu_call *call, uint32_t label,
	       uint32_t called)
{
	// What it waits for comes before its own work, unless that has only the call's times.
	int64_t first = call->first_op == NONE ? call->end : builder->ops[call->first_op].start;
	int64_t until = first > call->start ? LESSER(call->end, first) : call->end;
	if (call->records_event)
		builder->scopes[call->scope].recorded = called;
	builder->gates.count = 0;
	builder->gate_unknown = false;
	struct launch launch = { .call = call, .room = room_for(builder, call) };
	launch.called = add_named_waits(builder, call, called, until);
	if (!launch.called)
		launch.called = add_unnamed_waits(builder, call, called, until);
	add_events(builder, call, add_work(builder, &launch));

	struct thread *thread = &builder->threads[call->thread];
	thread->end = launch.awaited ? launch.awaited : called;
	thread->open_label =
		launch.awaited ? label_after_op(builder->work, launch.awaited_op) : label;
	thread->open_until = call->end;
	if ((launch.awaited || launch.called == called) && !launch.staging && !launch.room &&
	    time_of(builder, thread->end) <= call->end)
		return;
	if (launch.awaited)
		follow(builder, launch.awaited, IN_API, 0);
	else
		follow(builder, launch.called, IN_API, launch.room ? thread->launch_ns : 0);
	// It returns once the last of the data is under way.
	if (launch.staging)
		graph_add_edge(builder->graph,
			       *graph_critical_edge(builder->graph, launch.staging));
	follow_if_over(builder, launch.room, call->end, 0);
	thread->end = graph_add_moment(builder->graph, call->end);
	thread->open_label = IN_HOST;
}
