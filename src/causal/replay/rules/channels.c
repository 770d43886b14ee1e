/* Semaphores, pipes and sockets: what is taken must have been given, and there must be room. */
#include "causal/replay/plan.h"

#include "util/nomalloc/sort.h"

#define LOAD_READS_MIN 16 // Fewer reads from outside are no load, unless they block.
#define LOOK_BACK_MAX 64 // Calls.

/** The calls at one end, and what they had moved by each. */
struct side {
	struct moved {
		const struct call *call;
		int64_t total;
	} * items;
	size_t count, capacity;
};

static void side_deinit(struct side *side)
{
	free(side->items);
}

static int by_start(const void *left, const void *right)
{
	const struct call *a = ((const struct moved *)left)->call;
	const struct call *b = ((const struct moved *)right)->call;
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a, b);
}

static int64_t amount_of(const struct call *call)
{
	return call->op == SYNC_POST || call->op == SYNC_TAKE ? 1 : call->amount;
}

/** What is given counts from the start of its call, and what is taken from the end. */
static void gather(const struct recording *recording, uint32_t object, enum sync_op op,
		   struct side *ret)
{
	if (!(recording->objects.items[object].ops & 1u << op))
		return;
	FOR_EACH_CALL_ON(call, recording, object)
	{
		if (call->op == op && !call->failed)
			VECTOR_PUSH(ret, (struct moved){ call, 0 });
	}
	if (op == SYNC_POST || op == SYNC_WRITE)
		VECTOR_SORT(ret, by_start);
	int64_t total = 0;
	for (size_t i = 0; i < ret->count; i++)
		ret->items[i].total = total += amount_of(ret->items[i].call);
}

/** What the calls that had begun by `time` moved. */
static int64_t begun_by(const struct side *side, int64_t time)
{
	size_t count = COUNT_LEADING(i, side->count, side->items[i].call->start <= time);
	return count ? side->items[count - 1].total : 0;
}

static uint32_t post_all(struct plan *plan, const struct side *side, enum phase phase)
{
	uint32_t counter = plan_object(plan);
	for (size_t i = 0; i < side->count; i++) {
		const struct call *call = side->items[i].call;
		plan_post(plan, moment_of(plan, call, phase), counter, amount_of(call));
	}
	return counter;
}

/** Takers that are alike, and that give nothing back, are a pool of workers. */
static enum sharing sharing_of(const struct plan *plan, const struct side *gives,
			       const struct side *takes)
{
	const struct thread *threads = plan->recording->threads.items;
	uint32_t role = threads[takes->items[0].call->thread].role;
	for (size_t i = 0; i < takes->count; i++) {
		if (threads[takes->items[i].call->thread].role != role)
			return SHARING_TOKENS;
	}
	for (size_t i = 0; i < gives->count; i++) {
		if (threads[gives->items[i].call->thread].role == role)
			return SHARING_TOKENS;
	}
	return SHARING_TASKS;
}

/** `stock` could be taken before anything was given. */
static void plan_taking(struct plan *plan, uint32_t object, const struct side *gives,
			const struct side *takes, int64_t stock)
{
	uint32_t counter = post_all(plan, gives, PHASE_START);
	AUTO_FREE struct take *list = allocate(takes->count, sizeof(*list));
	for (size_t i = 0; i < takes->count; i++) {
		const struct call *call = takes->items[i].call;
		int64_t wanted = takes->items[i].total - stock, given = begun_by(gives, call->end);
		list[i] = (struct take){ moment_of(plan, call, PHASE_END), LESSER(wanted, given) };
		// The end of a pipe comes of a close, and not of a write.
		if (wanted <= given && amount_of(call))
			plan_explain(plan, call, (struct need){ counter, wanted });
	}
	plan_takes(plan, list, takes->count, counter,
		   stock ? SHARING_TOKENS : sharing_of(plan, gives, takes), RULE_SURE, object);
	plan->objects[object].is_seen = true;
}

/** A semaphore's first value: the least that fits both its takes and what its posts found. */
static int64_t first_value(const struct side *posts, const struct side *takes)
{
	int64_t needed = 0, found = INT64_MAX;
	for (size_t i = 0; i < takes->count; i++)
		needed = GREATER(needed, takes->items[i].total -
						 begun_by(posts, takes->items[i].call->end));
	for (size_t i = 0; i < posts->count; i++) {
		const struct call *post = posts->items[i].call;
		size_t taken =
			COUNT_LEADING(j, takes->count, takes->items[j].call->end < post->start);
		found = LESSER(found, post->amount + (int64_t)taken - posts->items[i].total);
	}
	return GREATER(needed, found);
}

void plan_semaphores(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	for (uint32_t object = 1; object < recording->objects.count; object++) {
		CLEANUP(side_deinit) struct side posts = { 0 }, takes = { 0 };
		gather(recording, object, SYNC_POST, &posts);
		if (!posts.count || recording->objects.items[object].summed)
			continue;
		gather(recording, object, SYNC_TAKE, &takes);
		if (takes.count)
			plan_taking(plan, object, &posts, &takes, first_value(&posts, &takes));
	}
}

/** A write is over once all but a channel's worth of it has been read. */
static void plan_room(struct plan *plan, uint32_t object, const struct side *writes,
		      const struct side *reads)
{
	int64_t fullest = 0, limit = 0;
	bool blocked = false;
	for (size_t i = 0; i < writes->count; i++) {
		const struct call *call = writes->items[i].call;
		fullest = GREATER(fullest, writes->items[i].total - begun_by(reads, call->end));
		limit = GREATER(limit, call->limit);
		blocked |= call_blocked(plan->recording, call);
	}
	FOR_EACH_CALL_ON(call, plan->recording, object)
	blocked |= call->op == SYNC_WRITE && call->failed;
	// A pipe of short writes, or a socket, is full well before its stated limit.
	int64_t capacity = blocked ? fullest : GREATER(fullest, limit);
	if (VECTOR_LAST(writes).total <= capacity || (!blocked && !limit))
		return;
	uint32_t counter = post_all(plan, reads, PHASE_AFTER);
	for (size_t i = 0; i < writes->count; i++) {
		const struct call *call = writes->items[i].call;
		struct need need = { counter, writes->items[i].total - capacity };
		plan_await(plan, moment_of(plan, call, PHASE_END), need, RULE_SURE);
		plan_explain(plan, call, need);
	}
}

/** Whether the thread had just written to a new channel, so that what it reads is an answer. */
static bool is_answer(const struct plan *plan, const struct call *first_read)
{
	const struct recording *recording = plan->recording;
	const struct call *call = call_at(recording, first_read->previous);
	for (int looked = 0;
	     call && (call->failed || (call->op != SYNC_WRITE && call->op != SYNC_READ)); looked++)
		call = looked < LOOK_BACK_MAX ? call_at(recording, call->previous) : NULL;
	if (!call || call->op != SYNC_WRITE)
		return false;
	FOR_EACH_CALL_ON(write, recording, call->object)
	{
		if (write->op == SYNC_WRITE)
			return write == call;
	}
	return false;
}

/** Nothing says whether its writer could go faster. */
static void plan_load(struct plan *plan, uint32_t object, const struct side *reads)
{
	plan->objects[object].is_load = !is_answer(plan, reads->items[0].call);
	for (size_t i = 0; plan->objects[object].is_load && i < reads->count; i++) {
		const struct call *call = reads->items[i].call;
		if (reads->count >= LOAD_READS_MIN)
			plan_add(plan, moment_of(plan, call, PHASE_END), STEP_UNTIL, RULE_OUTSIDE)
				->value = call->end;
	}
}

/** A reader finds the end once the writer has closed the channel, or has ended. */
static void plan_closing(struct plan *plan, uint32_t object)
{
	const struct recording *recording = plan->recording;
	const struct call *end = NULL, *close = NULL;
	FOR_EACH_CALL_ON(call, recording, object)
	end = !end && call->op == SYNC_READ && !call->failed && !call->amount ? call : end;
	if (!end)
		return;
	FOR_EACH_CALL_ON(call, recording, object)
	close = call->op == SYNC_CLOSE && call->start <= end->end ? call : close;
	struct moment from = close ? moment_of(plan, close, PHASE_START) : moment_at(NONE, 0);
	const struct thread *writer =
		end->peer == NONE ? NULL : &recording->threads.items[end->peer];
	if (writer && writer->end <= end->end && writer->end > from.time &&
	    (!close || close->thread != end->peer))
		from = moment_at(end->peer, writer->end);
	if (from.thread != NONE && from.thread != end->thread)
		plan_explain(plan, end,
			     plan_edge(plan, from, moment_of(plan, end, PHASE_END), RULE_SURE));
}

void plan_channels(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	for (uint32_t object = 1; object < recording->objects.count; object++) {
		CLEANUP(side_deinit) struct side writes = { 0 }, reads = { 0 };
		if (recording->objects.items[object].summed)
			continue;
		gather(recording, object, SYNC_WRITE, &writes);
		gather(recording, object, SYNC_READ, &reads);
		plan->objects[object].is_outside = !writes.count != !reads.count;
		if (reads.count && !writes.count && VECTOR_LAST(&reads).total)
			plan_load(plan, object, &reads);
		if (reads.count && writes.count) {
			plan_taking(plan, object, &writes, &reads, 0);
			plan_room(plan, object, &writes, &reads);
			plan_closing(plan, object);
		}
	}
}
