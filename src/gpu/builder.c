#include "gpu/builder.h"

#include "util/nomalloc/sort.h"

#define CANDIDATES 16 // Of the operations that ended last before a moment, those that are tried.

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
	builder->waits->unknown++;
	follow(builder, 0, PINNED, time - time_of(builder, 0));
	follow(builder, from, IN_UNKNOWN, 0);
	return graph_add_moment(builder->graph, time);
}

struct scope *scope_of(struct builder *builder, uint64_t scope)
{
	return KEYED(&builder->scopes, &builder->scope_keys, scope);
}

size_t count_ended(const struct builder *builder, int64_t time)
{
	return COUNT_LEADING(i, builder->by_end.count,
			     builder->ops[builder->by_end.items[i]].end <= time);
}

uint32_t last_to_end(const struct builder *builder, uint64_t scope, int64_t from, int64_t until)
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

uint32_t cause_of_delay(const struct builder *builder, uint64_t scope, int64_t from, int64_t until)
{
	uint32_t end = until - from > LATENCY_NS ?
			       last_to_end(builder, scope, from + LATENCY_NS, until) :
			       0;
	return end && until - time_of(builder, end) <= GREATER(WAKE_NS, (until - from) / 8) ? end :
											      0;
}
