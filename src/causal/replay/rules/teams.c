/* Barriers, and OpenMP's teams and loops. Their threads often spin as they wait. */
#include "causal/replay/rules/teams.h"

#include "util/nomalloc/sort.h"

#define TEAM_OPS                                                              \
	(1u << SYNC_BARRIER | 1u << SYNC_TEAM_START | 1u << SYNC_TEAM_ENTER | \
	 1u << SYNC_TEAM_LEAVE | 1u << SYNC_TEAM_END | 1u << SYNC_CHUNK)

struct team {
	const struct call *start;
	VECTOR(struct arrival) arrivals;
	VECTOR(struct take) chunks;
	struct need started, left;
	int64_t last_leave;
};

static int by_arrival(const void *left, const void *right)
{
	const struct moment *a = &((const struct arrival *)left)->comes;
	const struct moment *b = &((const struct arrival *)right)->comes;
	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->order, b->order);
}

/** It may have run the program's code meanwhile, as OpenMP's threads do its tasks. */
static void wait_for_others(struct plan *plan, uint32_t number, struct span span)
{
	const struct thread *thread = &plan->recording->threads.items[number];
	const struct thread_sample *samples = thread->samples.items;
	for (size_t i = COUNT_LEADING(j, thread->samples.count, samples[j].time <= span.start);
	     i < thread->samples.count && samples[i].time <= span.end; i++) {
		uint32_t flags = catalog_frame(plan->recording->catalog, samples[i].stack)->flags;
		if (flags & FRAME_OWN && !(flags & FRAME_SPINNING))
			plan->hidden_work_ns += (double)samples[i].ns;
	}
	plan_idle(plan, number, span);
}

void plan_barrier(struct plan *plan, struct arrival *arrivals, size_t count)
{
	if (!count)
		return;
	qsort(arrivals, count, sizeof(*arrivals), by_arrival);
	uint32_t counter = plan_object(plan);
	for (size_t first = 0, end; first < count; first = end) {
		// Nobody comes to a round once somebody has left it.
		int64_t first_leave = arrivals[first].goes.time;
		size_t size = arrivals[first].size ? arrivals[first].size : count;
		for (end = first + 1;
		     end < count && end - first < size && arrivals[end].comes.time <= first_leave;
		     end++)
			first_leave = LESSER(first_leave, arrivals[end].goes.time);
		struct need need = { counter, (int64_t)end };
		for (const struct arrival *arrival = arrivals + first; arrival < arrivals + end;
		     arrival++) {
			plan_post(plan, arrival->comes, counter, 1);
			plan_await(plan, arrival->goes, need, RULE_SURE);
			// Alone in its round, it was waiting for threads that were not recorded.
			if (end - first == 1)
				continue;
			plan_explain(plan, arrival->call, need);
			wait_for_others(
				plan, arrival->comes.thread,
				(struct span){ arrival->comes.time, arrivals[end - 1].comes.time });
		}
	}
}

/** A worker has nothing to do from one team to the next. */
static void enter(struct plan *plan, struct team *team, const struct call *call)
{
	const struct recording *recording = plan->recording;
	if (!team->start || team->start->thread == call->thread)
		return;
	const struct call *before = call_at(recording, call->previous);
	while (before && (before->op == SYNC_FUTEX_WAIT || before->op == SYNC_FUTEX_WAKE))
		before = call_at(recording, before->previous);
	plan_await(plan, moment_of(plan, call, PHASE_END), team->started, RULE_SURE);
	plan_explain(plan, call, team->started);
	if (!before || before->op == SYNC_TEAM_LEAVE)
		wait_for_others(plan, call->thread,
				(struct span){ before ?
						       before->end :
						       recording->threads.items[call->thread].start,
					       call->end });
}

static void leave(struct plan *plan, struct team *team, const struct call *call)
{
	if (!team->left.level++)
		team->left.counter = plan_object(plan);
	plan_post(plan, moment_of(plan, call, PHASE_START), team->left.counter, 1);
	team->last_leave = GREATER(team->last_leave, call->start);
	if (call->next == NONE && team->start && team->start->thread != call->thread)
		wait_for_others(plan, call->thread,
				(struct span){ call->end,
					       plan->recording->threads.items[call->thread].end });
}

static void end(struct plan *plan, struct team *team, const struct call *call)
{
	const struct call *before = call_at(plan->recording, call->previous);
	int64_t since = before && before->op == SYNC_TEAM_LEAVE ? before->end : call->start;
	plan_await(plan, moment_of(plan, call, PHASE_END), team->left, RULE_SURE);
	plan_explain(plan, call, team->left);
	wait_for_others(plan, call->thread, (struct span){ since, team->last_leave });
}

static void add_call(struct plan *plan, struct team *team, const struct call *call)
{
	switch (call->op) {
	case SYNC_BARRIER:
		VECTOR_PUSH(&team->arrivals, (struct arrival){ moment_of(plan, call, PHASE_START),
							       moment_of(plan, call, PHASE_END),
							       call, (size_t)call->limit });
		break;
	case SYNC_TEAM_START:
		team->start = call;
		if (!team->started.level++)
			team->started.counter = plan_object(plan);
		plan_post(plan, moment_of(plan, call, PHASE_START), team->started.counter, 1);
		break;
	case SYNC_TEAM_ENTER:
		enter(plan, team, call);
		break;
	case SYNC_TEAM_LEAVE:
		leave(plan, team, call);
		break;
	case SYNC_TEAM_END:
		end(plan, team, call);
		break;
	case SYNC_CHUNK:
		VECTOR_PUSH(&team->chunks, (struct take){ moment_of(plan, call, PHASE_END), 0 });
		break;
	default:
		break;
	}
}

void plan_teams(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	for (uint32_t object = 1; object < recording->objects.count; object++) {
		if (!(recording->objects.items[object].ops & TEAM_OPS))
			continue;
		struct team team = { 0 };
		FOR_EACH_CALL_ON(call, recording, object)
		{
			if (!call->failed)
				add_call(plan, &team, call);
		}
		plan_barrier(plan, team.arrivals.items, team.arrivals.count);
		if (!recording->objects.items[object].summed)
			plan_takes(plan, team.chunks.items, team.chunks.count, 0, SHARING_TASKS,
				   RULE_SURE, object);
		free(team.arrivals.items);
		free(team.chunks.items);
	}
}
