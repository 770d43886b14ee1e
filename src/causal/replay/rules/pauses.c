/*
 * The waits that no other rule explains. One with a known waker waits for that moment of the
 * waker's again. Any other keeps its length.
 */
#include "causal/replay/rules/rendezvous.h"

#include "util/nomalloc/sort.h"

#define LOOK_BACK_MAX 64 // Calls on an object, for the one that ended a wait.
#define LOOP_SLEEPS_MIN 3
#define LOOP_WORK_SHARE 0.1 // Of a sleep's length: the most that a loop which only polls works.
#define PACED_SHARE 0.02 // A thread that waits blindly for less of its life is not paced by that.

struct pauses {
	struct plan *plan;
	VECTOR(int64_t) news; // When threads ended, or began to wait for an end; in order.
	VECTOR(struct rendezvous) rendezvous;
	bool has_peers;
};

static bool is_device_or_timer(const struct pause *pause)
{
	return pause->kind == WAIT_SLEEP || pause->kind == WAIT_FILE ||
	       pause->kind == WAIT_PAGE_FAULT;
}

/** The last call on the object that may have ended the wait, or NULL. */
static const struct call *find_wake(const struct recording *recording, uint32_t thread,
				    const struct pause *pause, uint32_t number)
{
	const struct object *object = &recording->objects.items[number];
	const uint32_t *numbers = recording->calls_by_object + object->first_call;
	const struct call *calls = recording->calls.items, *found = NULL;
	int64_t since = pause->call == NONE ? pause->start : calls[pause->call].start;
	size_t at = COUNT_LEADING(i, object->call_count, calls[numbers[i]].end < pause->woken);
	// A waker's call may end long after the thread that it woke has gone on.
	for (size_t i = at - LESSER(at, LOOK_BACK_MAX);
	     number && i < LESSER(at + LOOK_BACK_MAX, object->call_count); i++) {
		const struct call *call = &calls[numbers[i]];
		if (call_can_wake(call) && call->thread != thread && call->end >= since &&
		    call->start <= pause->woken &&
		    (pause->waker == NONE || pause->waker == call->thread) &&
		    (!found || call->start > found->start))
			found = call;
	}
	return found;
}

/** False if its waker is unknown. */
static bool find_waker(const struct plan *plan, uint32_t number, const struct pause *pause,
		       struct moment *ret)
{
	const struct recording *recording = plan->recording;
	const struct call *call = call_at(recording, pause->call);
	const struct call *wake = find_wake(recording, number, pause,
					    call && call->object ? call->object : pause->object);
	if (wake) {
		*ret = moment_of(plan, wake, PHASE_START);
		return true;
	}
	uint32_t waker =
		pause->waker == NONE && call && call->op == SYNC_READ ? call->peer : pause->waker;
	if (waker == NONE || waker == number)
		return false;
	// The waker may have blocked, or ended, by the time that the wait is seen to end.
	const struct thread *thread = &recording->threads.items[waker];
	int64_t time = GREATER(thread->start, LESSER(pause->woken, thread->end));
	size_t at = thread_pause_after(thread, time - 1);
	*ret = moment_at(waker, at < thread->pauses.count ?
					LESSER(time, thread->pauses.items[at].start) :
					time);
	return true;
}

static struct moment end_of(const struct plan *plan, uint32_t thread, const struct pause *pause)
{
	return pause->call == NONE ?
		       (struct moment){ thread, 0, pause->end } :
		       moment_of(plan, call_at(plan->recording, pause->call), PHASE_AFTER);
}

/** Whether the two waits were for the same thing. */
static bool are_alike(const struct pause *a, const struct pause *b)
{
	return a->kind == b->kind &&
	       (a->kind == WAIT_POLL || (a->object && a->object == b->object));
}

static bool follows_timeout(const struct thread *thread, const struct pause *pause)
{
	for (size_t i = (size_t)(pause - thread->pauses.items); i--;) {
		const struct pause *before = &thread->pauses.items[i];
		if (before->kind != WAIT_CORE && before->kind != WAIT_LOCK)
			return !before->explained && are_alike(before, pause);
	}
	return false;
}

static void note_rendezvous(struct pauses *pauses, uint32_t thread, const struct pause *pause,
			    struct moment wake)
{
	const struct plan *plan = pauses->plan;
	const struct call *call = call_at(plan->recording, pause->call);
	struct moment arrival =
		call ? moment_of(plan, call, PHASE_START) : moment_at(thread, pause->start);
	bool is_barrier = pause->kind == WAIT_BARRIER || pause->kind == WAIT_OPENMP;
	bool may_meet = pause->kind == WAIT_CONDITION || pause->kind == WAIT_SEMAPHORE ||
			pause->kind == WAIT_FUTEX || pause->kind == WAIT_OTHER;
	// One call may wake many, and needs them all before it wakes any.
	wake.order = wake.order == UINT32_MAX ? 0 : wake.order - (PHASE_START - PHASE_BEFORE);
	if ((is_barrier || may_meet) && !plan->objects[pause->object].is_seen &&
	    arrival.time < wake.time &&
	    !follows_timeout(&plan->recording->threads.items[thread], pause))
		VECTOR_PUSH(&pauses->rendezvous,
			    (struct rendezvous){ arrival, wake, pause->stack,
						 is_barrier ? RULE_SURE : RULE_RENDEZVOUS });
}

static void plan_woken(struct plan *plan, uint32_t thread, struct pause *pause, struct moment wake)
{
	struct moment end = end_of(plan, thread, pause);
	struct need need = { plan_object(plan), 1 };
	plan_post(plan, wake, need.counter, 1);
	plan_await(plan, end, need, RULE_SURE);
	plan->threads[thread].has_counters = true;
	pause->waker = wake.thread;
	pause->counter = need.counter;
	pause->explained = true;
	if (pause->kind == WAIT_LOCK && pause->object)
		VECTOR_PUSH(&plan->lock_waits, (struct lock_wait){ pause->object, need.counter });
}

static struct action *plan_sleep(struct plan *plan, uint32_t thread, const struct pause *pause,
				 enum rule rule)
{
	struct action *action =
		plan_add(plan, (struct moment){ thread, 0, pause->end }, STEP_SLEEP, rule);
	action->pause = (uint32_t)(pause - plan->recording->threads.items[thread].pauses.items);
	return action;
}

static bool timed_out(const struct plan *plan, const struct pause *pause)
{
	return pause->call != NONE && plan->recording->calls.items[pause->call].failed;
}

static bool has_news(const struct pauses *pauses, const struct pause *pause)
{
	size_t at = COUNT_LEADING(i, pauses->news.count, pauses->news.items[i] < pause->start);
	return at < pauses->news.count && pauses->news.items[at] < pause->end;
}

static bool only_polls(const struct plan *plan, const struct pause *pause, const struct pause *next)
{
	const struct recording *recording = plan->recording;
	if (next->kind != pause->kind || next->stack != pause->stack || next->explained ||
	    (double)(next->start - pause->end) >
		    LOOP_WORK_SHARE * (double)(pause->end - pause->start))
		return false;
	for (const struct call *call = call_at(recording, pause->call);
	     call && call->end <= next->start; call = call_at(recording, call->next)) {
		if (call_can_wake(call))
			return false;
	}
	return true;
}

/** Sleeps in a loop may be a thread's way of waiting for another. Returns how many it plans. */
static size_t plan_sleeps(struct pauses *pauses, uint32_t number, size_t first)
{
	struct plan *plan = pauses->plan;
	const struct thread *thread = &plan->recording->threads.items[number];
	const struct pause *items = thread->pauses.items;
	size_t last = first, count = 1;
	for (size_t i = first + 1; i < thread->pauses.count; i++) {
		if (items[i].kind == WAIT_CORE)
			continue;
		if (!only_polls(plan, &items[last], &items[i]))
			break;
		last = i;
		count++;
	}
	enum rule rule = RULE_SURE;
	if (count >= LOOP_SLEEPS_MIN && pauses->has_peers && !items[last].unfinished)
		rule = has_news(pauses, &items[last]) ? RULE_POLLING : RULE_PACING;
	for (size_t i = first; i <= last; i++) {
		if (items[i].kind != WAIT_CORE && !items[i].unfinished)
			plan_sleep(plan, number, &items[i], rule);
	}
	return last + 1 - first;
}

static bool is_for_outside(const struct pause *pause)
{
	return pause->kind == WAIT_PIPE || pause->kind == WAIT_SOCKET || pause->kind == WAIT_POLL;
}

static void plan_blind(struct plan *plan, uint32_t thread, const struct pause *pause, bool is_paced)
{
	const struct call *call = call_at(plan->recording, pause->call);
	const struct object_plan *object = &plan->objects[call ? call->object : pause->object];
	plan_sleep(plan, thread, pause, is_for_outside(pause) ? RULE_SURE : RULE_BLIND);
	if (is_paced && (!object->is_outside || object->is_load))
		plan_add(plan, (struct moment){ thread, 0, pause->end }, STEP_UNTIL, RULE_OUTSIDE)
			->value = pause->woken;
}

/**
 * A wait that timed out would have ended sooner, had what it was for come sooner. Where its call
 * was not seen, a wait that has no waker is taken to have timed out if the next like it has one.
 */
static void plan_timeouts(struct plan *plan, uint32_t number)
{
	const struct thread *thread = &plan->recording->threads.items[number];
	const struct pause *success = NULL;
	struct need need = { 0 };
	for (size_t i = thread->pauses.count; i--;) {
		struct pause *pause = &thread->pauses.items[i];
		if (pause->kind == WAIT_CORE || pause->kind == WAIT_LOCK ||
		    is_device_or_timer(pause))
			continue;
		if (pause->explained) {
			need = pause->counter	   ? (struct need){ pause->counter, 1 } :
			       pause->call != NONE ? plan->needs[pause->call] :
						     (struct need){ 0 };
			success = need.counter ? pause : NULL;
		} else if (success && are_alike(pause, success) && !pause->unfinished &&
			   (pause->call == NONE ? pause->kind != WAIT_POLL :
						  timed_out(plan, pause))) {
			struct action *action = plan_sleep(plan, number, pause, RULE_SURE);
			action->op = STEP_AWAIT_FOR;
			action->object = need.counter;
			action->value = need.level;
			pause->explained = true;
		}
	}
}

static bool is_blind(const struct plan *plan, const struct pause *pause)
{
	return !pause->explained && !pause->unfinished && !is_device_or_timer(pause) &&
	       !timed_out(plan, pause);
}

static void plan_thread(struct pauses *pauses, uint32_t number)
{
	struct plan *plan = pauses->plan;
	const struct thread *thread = &plan->recording->threads.items[number];
	struct pause *items = thread->pauses.items;
	int64_t blind_ns = 0;
	for (size_t i = 0; i < thread->pauses.count; i++) {
		struct moment wake;
		if (is_blind(plan, &items[i]) && find_waker(plan, number, &items[i], &wake)) {
			note_rendezvous(pauses, number, &items[i], wake);
			plan_woken(plan, number, &items[i], wake);
		}
		blind_ns += is_blind(plan, &items[i]) ? items[i].woken - items[i].start : 0;
	}
	plan_timeouts(plan, number);
	bool is_paced = (double)blind_ns > PACED_SHARE * (double)plan->recording->wall_ns;
	for (size_t i = 0; i < thread->pauses.count; i++) {
		if (items[i].explained || items[i].unfinished)
			continue;
		if (is_blind(plan, &items[i]))
			plan_blind(plan, number, &items[i], is_paced);
		else if (items[i].kind == WAIT_SLEEP || timed_out(plan, &items[i]))
			i += plan_sleeps(pauses, number, i) - 1;
		else
			plan_sleep(plan, number, &items[i], RULE_SURE);
	}
}

void plan_pauses(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	struct pauses pauses = { plan, .has_peers = recording->threads.count > 1 };
	for (size_t i = 0; i < recording->threads.count; i++) {
		const struct thread *thread = &recording->threads.items[i];
		VECTOR_PUSH(&pauses.news, thread->end);
		for (size_t j = 0; j < thread->pauses.count; j++) {
			if (thread->pauses.items[j].kind == WAIT_JOIN ||
			    thread->pauses.items[j].kind == WAIT_CHILD)
				VECTOR_PUSH(&pauses.news, thread->pauses.items[j].start);
		}
	}
	VECTOR_SORT(&pauses.news, by_int64);
	for (uint32_t i = 0; i < recording->threads.count; i++)
		plan_thread(&pauses, i);
	plan_rendezvous(plan, pauses.rendezvous.items, pauses.rendezvous.count);
	free(pauses.rendezvous.items);
	free(pauses.news.items);
}
