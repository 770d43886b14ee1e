/* MPI's messages and collectives. A rank spins as it waits for them. */
#include "causal/replay/plan.h"
#include "util/nomalloc/sort.h"

#define EAGER_BYTES 4096 // No MPI waits for the receiver of a smaller message.
#define WAITED_NS 20000 // A send that took less did not wait for anything.

struct message_plan {
	struct plan *plan;
	int64_t *ready; // By MPI call: when all that it waited for had come.
};

static const struct mpi_call *call_of(const struct plan *plan, const struct mpi_side *side)
{
	return &plan->recording->mpi_calls.items[side->call];
}

static struct moment entry_of(const struct mpi_call *call)
{
	return moment_at(call->thread, call->start);
}

/** Before what the thread does next at that same time. */
static struct moment exit_of(const struct mpi_call *call)
{
	return (struct moment){ call->thread, call->end > call->start ? 0 : UINT32_MAX, call->end };
}

static void note_wait(struct message_plan *messages, const struct mpi_side *waiter, int64_t until)
{
	messages->ready[waiter->call] = GREATER(messages->ready[waiter->call], until);
}

static int by_meeting(const void *left, const void *right)
{
	const struct mpi_side *a = left, *b = right;
	if (a->key != b->key)
		return COMPARE(a->key, b->key);
	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(a->call, b->call);
}

/** A side waits for those that are needed, and that had come by the time that it went on. */
static void plan_meeting(struct message_plan *messages, const struct mpi_side *sides, size_t count)
{
	struct plan *plan = messages->plan;
	VECTOR(int64_t) arrivals = { 0 };
	uint32_t counter = plan_object(plan);
	for (const struct mpi_side *side = sides; side < sides + count; side++) {
		if (side->role & SIDE_NEEDED) {
			plan_post(plan, entry_of(call_of(plan, side)), counter, 1);
			VECTOR_PUSH(&arrivals, side->start);
		}
	}
	for (const struct mpi_side *side = sides; side < sides + count; side++) {
		const struct mpi_call *call = call_of(plan, side);
		size_t come = COUNT_LEADING(i, arrivals.count, arrivals.items[i] <= call->end);
		if (side->role & SIDE_WAITS && come) {
			plan_await(plan, exit_of(call), (struct need){ counter, (int64_t)come },
				   side->role & SIDE_SCANS ? RULE_DELIVERY : RULE_SURE);
			note_wait(messages, side, arrivals.items[come - 1]);
		}
	}
	free(arrivals.items);
}

/** A large message is not sent until its receiver is there. */
static void plan_delivery(struct message_plan *messages, const struct mpi_side *sides, size_t count)
{
	const struct mpi_side *sender = NULL, *receiver = NULL, *poster = NULL;
	for (const struct mpi_side *side = sides; side < sides + count; side++) {
		sender = side->role & SIDE_DELIVERS ? side : sender;
		receiver = side->role & SIDE_RECEIVES ? side : receiver;
		poster = side->role & SIDE_POSTS ? side : poster;
	}
	if (!sender || !receiver)
		return;
	if (poster && receiver->start > call_of(messages->plan, sender)->end)
		receiver = poster;
	const struct mpi_call *send = call_of(messages->plan, sender);
	const struct mpi_call *receive = call_of(messages->plan, receiver);
	bool waited = receive->start - send->start >= WAITED_NS;
	if (receive->start > send->end || (!waited && send->bytes < EAGER_BYTES))
		return;
	plan_edge(messages->plan, entry_of(receive), exit_of(send),
		  waited ? RULE_SURE : RULE_DELIVERY);
	note_wait(messages, sender, receive->start);
}

/** Starting and ending MPI is talk with a launcher that was not recorded, so it keeps its length,
 * but for its waits for a core.
 */
static void plan_opaque(struct plan *plan, const struct mpi_call *call, int64_t ready)
{
	struct thread_plan *thread = &plan->threads[call->thread];
	for (size_t i = 0; i < BUFFER_COUNT(&thread->actions, struct action); i++) {
		struct action *action = &BUFFER_ITEMS(&thread->actions, struct action)[i];
		bool waits = action->op == STEP_AWAIT || action->op == STEP_TICKET ||
			     action->op == STEP_UNTIL;
		if (waits && action->time > call->start && action->time < call->end) {
			action->op = STEP_WORK;
			action->rule = RULE_SURE;
		}
	}
	plan_idle(plan, call->thread, (struct span){ call->start, call->end });
	struct action *rest = plan_add(plan, exit_of(call), STEP_SLEEP, RULE_SURE);
	rest->pause = NONE;
	rest->value = call->end - GREATER(call->start, ready);
	const struct thread *caller = &plan->recording->threads.items[call->thread];
	for (size_t i = thread_pause_after(caller, GREATER(call->start, ready));
	     i < caller->pauses.count && caller->pauses.items[i].end < call->end; i++)
		rest->value -= caller->pauses.items[i].end - caller->pauses.items[i].woken;
}

void plan_messages(struct plan *plan)
{
	struct recording *recording = plan->recording;
	AUTO_FREE int64_t *ready = allocate(recording->mpi_calls.count + 1, sizeof(*ready));
	struct message_plan messages = { plan, ready };
	VECTOR_SORT(&recording->mpi_sides, by_meeting);
	const struct mpi_side *sides = recording->mpi_sides.items;
	for (size_t first = 0, end = 0; first < recording->mpi_sides.count; first = end) {
		while (end < recording->mpi_sides.count && sides[end].key == sides[first].key)
			end++;
		plan_meeting(&messages, sides + first, end - first);
		plan_delivery(&messages, sides + first, end - first);
	}
	for (size_t i = 0; i < recording->mpi_calls.count; i++) {
		const struct mpi_call *call = &recording->mpi_calls.items[i];
		if (call->is_opaque)
			plan_opaque(plan, call, ready[i]);
		else if (ready[i])
			plan_idle(plan, call->thread,
				  (struct span){ call->start - call->polled_ns, ready[i] });
	}
}
