/*
 * An event loop serves its connections in whatever order they become ready. So its thread is cut
 * into *turns*, each from one read to the next, and every connection gets an actor of its own for
 * its turns. Those share the thread as if it were a lock.
 */
#include "causal/replay/plan.h"

#define TURNS_MIN 8

struct connection {
	uint64_t object;
	uint32_t next_entry; // Of its next turn, plus 1; or 0 after its last.
};

struct turn {
	const struct call *read;
	uint32_t entry;
	uint32_t next_entry; // As in its connection.
};

struct loop {
	struct map connections;
	VECTOR(struct turn) turns;
};

static void find_turns(const struct plan *plan, const struct thread *thread, struct loop *loop)
{
	const struct recording *recording = plan->recording;
	uint32_t current = 0;
	for (const struct call *call = call_at(recording, thread->first_call); call;
	     call = call_at(recording, call->next)) {
		if (call->failed || !plan->objects[call->object].is_seen)
			continue;
		if (call->op == SYNC_POLL) {
			must(MAP_ADD(&loop->connections, struct connection, call->object));
			current = 0;
		} else if (call->op == SYNC_READ && call->object != current &&
			   plan->needs[call_number(recording, call)].counter &&
			   MAP_FIND(&loop->connections, struct connection, call->object)) {
			VECTOR_PUSH(&loop->turns, (struct turn){ .read = call });
			current = call->object;
		}
	}
}

static void link_turns(struct plan *plan, struct loop *loop)
{
	for (size_t i = loop->turns.count; i--;) {
		struct turn *turn = &loop->turns.items[i];
		struct connection *connection =
			MAP_FIND(&loop->connections, struct connection, turn->read->object);
		turn->entry = plan_entry(plan);
		turn->next_entry = connection->next_entry;
		connection->next_entry = turn->entry + 1;
	}
	for (uint32_t i = 0; i < loop->connections.count; i++) {
		uint32_t first = MAP_ROWS(&loop->connections, struct connection)[i].next_entry;
		if (first)
			VECTOR_PUSH(&plan->more_actors, first - 1);
	}
}

static void plan_turns(struct plan *plan, const struct loop *loop)
{
	uint32_t lock = plan_object(plan), ended = plan_object(plan);
	for (size_t i = 0; i < loop->turns.count; i++) {
		const struct turn *turn = &loop->turns.items[i];
		struct moment moment = moment_of(plan, turn->read, PHASE_END);
		// These come before what the read itself awaits.
		moment.order -= PHASE_END - PHASE_START;
		uint32_t next_entry = i ? turn[-1].next_entry : 0;
		if (i)
			plan_add(plan, moment, STEP_UNLOCK, RULE_SURE)->object = lock;
		plan_post(plan, moment, ended, 1);
		plan_add(plan, moment, next_entry ? STEP_JUMP : STEP_STOP, RULE_SURE)->value =
			next_entry - 1;

		// No turn comes before the loop begins, and the last has all that follows the loop.
		plan_add(plan, moment, STEP_WORK, RULE_SURE)->entry = turn->entry;
		plan_await(plan, moment, (struct need){ ended, 1 }, RULE_SURE);
		plan_await(plan, moment, (struct need){ ended, (int64_t)i + 1 },
			   i + 1 == loop->turns.count ? RULE_SURE : RULE_TURNS);
		struct action *action = plan_add(plan, moment_of(plan, turn->read, PHASE_AFTER),
						 STEP_LOCK, RULE_SURE);
		action->object = lock;
		action->value = (int64_t)i;
	}
}

/** A poll waits for what the read or write that follows it needs. */
static void explain_poll(struct plan *plan, const struct call *poll, bool has_turns)
{
	const struct recording *recording = plan->recording;
	for (const struct call *call = call_at(recording, poll->next);
	     call && call->op != SYNC_POLL; call = call_at(recording, call->next)) {
		struct need need = plan->needs[call_number(recording, call)];
		if (call->object != poll->object || call->failed || !need.counter)
			continue;
		if (call->op == SYNC_READ) {
			// The first byte had come, though perhaps not all that was then read.
			need.level -= GREATER(call->amount - 1, 0);
			if (!has_turns)
				plan_await(plan, moment_of(plan, poll, PHASE_END), need, RULE_SURE);
		}
		plan_explain(plan, poll, need);
		return;
	}
}

void plan_loops(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	for (size_t i = 0; i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		if (!(thread->ops & 1u << SYNC_POLL))
			continue;
		struct loop loop = { 0 };
		find_turns(plan, thread, &loop);
		bool has_turns = loop.connections.count > 1 && loop.turns.count >= TURNS_MIN &&
				 !plan->threads[i].is_in_pool;
		if (has_turns) {
			link_turns(plan, &loop);
			plan_turns(plan, &loop);
		}
		for (const struct call *call = call_at(recording, thread->first_call); call;
		     call = call_at(recording, call->next)) {
			if (call->op == SYNC_POLL && !call->failed)
				explain_poll(plan, call, has_turns);
		}
		lvr_map_deinit(&loop.connections);
		free(loop.turns.items);
	}
}
