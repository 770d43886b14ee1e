#include "profile/analysis/heap_totals.h"

#include "trace/nomalloc/event.h"
#include "util/memory.h"
#include "util/number.h"

/** A row of a map. */
struct live_stack {
	struct heap_sum sum;
	int64_t live_bytes;
	uint64_t peaks; // If the run has had more since, `live_bytes` is what it had at the last.
};

void heap_sum_add(struct map *sums, struct heap_sum part)
{
	struct heap_sum *sum = MAP_ADD(sums, struct heap_sum, part.stack);
	must(sum);
	sum->count = add_ns(sum->count, part.count);
	sum->bytes = add_ns(sum->bytes, part.bytes);
	sum->samples = add_ns(sum->samples, part.samples);
	sum->peak_bytes = add_ns(sum->peak_bytes, part.peak_bytes);
	sum->leaked_bytes = add_ns(sum->leaked_bytes, part.leaked_bytes);
}

/** The events of one moment are in no order, so only their sum can be a peak. */
static void end_moment(struct heap_run *run)
{
	run->peaks += run->live_bytes > run->peak_bytes;
	run->peak_bytes = GREATER(run->peak_bytes, run->live_bytes);
}

static void catch_up(const struct heap_run *run, struct live_stack *stack)
{
	if (stack->peaks != run->peaks)
		stack->sum.peak_bytes = stack->live_bytes;
	stack->peaks = run->peaks;
}

void heap_run_add(struct heap_run *run, const struct activity *event)
{
	const struct allocation *change = &event->allocation;
	if (event->time != run->time)
		end_moment(run);
	run->time = event->time;
	struct live_stack *stack = MAP_ADD(&run->stacks, struct live_stack, event->stack);
	must(stack);
	catch_up(run, stack);
	stack->sum.count = add_ns(stack->sum.count, change->count);
	stack->sum.bytes = add_ns(stack->sum.bytes, change->bytes);
	stack->sum.samples =
		add_ns(stack->sum.samples, change->estimated ? change->samples : change->count);
	// In a part of a trace, what is freed may have been allocated before.
	int64_t held = add_ns(stack->live_bytes, change->bytes),
		freed = LESSER(change->freed_bytes, held);
	stack->sum.leaked_bytes =
		add_ns(stack->sum.leaked_bytes, LESSER(change->leaked_bytes, freed));
	stack->live_bytes = held - freed;
	run->live_bytes = add_ns(run->live_bytes, change->bytes) - freed;
}

void heap_run_finish(struct heap_run *run, struct map *sums)
{
	end_moment(run);
	for (uint32_t i = 0; i < run->stacks.count; i++) {
		struct live_stack *stack = &MAP_ROWS(&run->stacks, struct live_stack)[i];
		catch_up(run, stack);
		stack->sum.leaked_bytes = add_ns(stack->sum.leaked_bytes, stack->live_bytes);
		heap_sum_add(sums, stack->sum);
	}
	lvr_map_deinit(&run->stacks);
}
