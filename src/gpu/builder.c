#include "gpu/builder.h"

#define CANDIDATES 16 // Of the operations that ended nearest to a moment, those that are tried.

int64_t follow_if_over(struct builder *builder, uint32_t from, int64_t time, int64_t ready)
{
	if (!from || time_of(builder, from) > time + SKEW_NS)
		return ready;
	follow(builder, from, IN_API, 0);
	return GREATER(ready, time_of(builder, from));
}

uint32_t join_moments(struct builder *builder, uint32_t a, uint32_t b)
{
	if (!a || !b || a == b)
		return a ? a : b;
	follow(builder, a, IN_API, 0);
	follow(builder, b, IN_API, 0);
	return graph_add_moment(builder->graph, GREATER(time_of(builder, a), time_of(builder, b)));
}

uint32_t wait_unknown(struct builder *builder, uint32_t from, int64_t time)
{
	builder->waits->has_doubts = true;
	time = GREATER(time, time_of(builder, from));
	follow(builder, 0, PERHAPS, time - time_of(builder, 0));
	follow(builder, from, IN_UNKNOWN, 0);
	return graph_add_moment(builder->graph, time);
}

uint32_t perhaps_after(struct builder *builder, uint32_t moment, uint32_t other)
{
	if (!other || other == moment ||
	    time_of(builder, other) > time_of(builder, moment) + SKEW_NS)
		return moment;
	builder->waits->has_doubts = true;
	follow(builder, other, PERHAPS, 0);
	follow(builder, moment, IN_API, 0);
	return graph_add_moment(builder->graph, time_of(builder, moment));
}

size_t count_ended(const struct builder *builder, int64_t time)
{
	return COUNT_LEADING(i, builder->by_end.count,
			     builder->ops[builder->by_end.items[i]].end <= time);
}

uint32_t last_to_end(const struct builder *builder, uint32_t scope, int64_t from, int64_t until)
{
	size_t count = count_ended(builder, until + SKEW_NS);
	for (size_t i = count; i-- > 0 && count - i <= CANDIDATES;) {
		uint32_t op = builder->by_end.items[i];
		if (builder->ops[op].end <= from)
			break;
		if (builder->ends[op] && builder->ops[op].scope == scope)
			return builder->ends[op];
	}
	return 0;
}

uint32_t cause_of_delay(const struct builder *builder, uint32_t scope, int64_t from, int64_t until)
{
	uint32_t end = until - from > LATENCY_NS ?
			       last_to_end(builder, scope, from + LATENCY_NS, until) :
			       0;
	return end && until - time_of(builder, end) <= GREATER(WAKE_NS, (until - from) / 8) ? end :
											      0;
}

uint32_t running_kernel(const struct builder *builder, const struct gpu_op *op)
{
	size_t first = count_ended(builder, op->start);
	for (size_t i = first; i < builder->by_end.count && i < first + CANDIDATES; i++) {
		const struct gpu_op *other = &builder->ops[builder->by_end.items[i]];
		if (other->kind == OP_KERNEL && other->device == op->device &&
		    other->start < op->start)
			return builder->by_end.items[i];
	}
	return NONE;
}
