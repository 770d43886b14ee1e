/*
 * Cores are shared evenly, so every actor that is working gets on at the same rate. `service` is
 * the work that each has been given since the start, and a piece of work ends when that reaches a
 * value that is known when it begins, whatever comes and goes in between.
 */
#include "graph/script.h"

#include "util/nomalloc/sys.h"

#include <math.h>
#include <string.h>

#define BRIEF_WAIT_NS 3000 // A thread that waits no longer has not yet left its core.
// Actors take turns at the steps, so the processor does not see that it should fetch the next.
#define STEPS_AHEAD 16

struct due {
	double at;
	uint32_t actor;
	uint32_t serial; // Of a timer, which is void if its actor's has moved on.
};

typedef VECTOR(struct due) heap;

enum resume { RESUME_BEGIN, RESUME_OP, RESUME_NEXT }; // Where in its step an actor goes on.

struct actor {
	uint32_t step;
	enum resume resume;
	uint32_t next; // In the list of waiters that it is in.
	uint32_t serial;
	uint32_t cause; // Its last event.
	bool may_time_out, woken;
	int64_t wanted; // The level that it awaits.
	double blocked_at;
};

/** A counter or a lock. */
struct object {
	int64_t level; // Of a lock: how often it has been taken.
	uint32_t first, last; // Waiters, plus 1; the least `wanted` first.
	uint32_t holders;
	bool exclusive;
};

struct script_state {
	const struct script *script;
	struct script_run *run;
	struct script_options options;
	double now, service;
	double per_core; // 1 / `cores`
	bool finished;
	heap working, timers;
	struct actor *actors;
	struct object *objects;
	uint32_t *served; // By queue.
	VECTOR(uint32_t) ready; // Actors that go on before any time passes.
};

void script_deinit(struct script *script)
{
	free(script->steps.items);
	free(script->times.items);
	free(script->starts.items);
	free(script->queues.items);
	free(script->entries.items);
}

static ALWAYS_INLINE void heap_push(heap *heap, struct due due)
{
	VECTOR_RESERVE(heap, heap->count + 1);
	size_t at = heap->count++;
	for (; at && heap->items[(at - 1) / 2].at > due.at; at = (at - 1) / 2)
		heap->items[at] = heap->items[(at - 1) / 2];
	heap->items[at] = due;
}

static ALWAYS_INLINE struct due heap_pop(heap *heap)
{
	struct due top = heap->items[0], last = heap->items[--heap->count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
		child += child + 1 < heap->count &&
			 heap->items[child + 1].at < heap->items[child].at;
		if (heap->items[child].at >= last.at)
			break;
		heap->items[at] = heap->items[child];
	}
	heap->items[at] = last;
	return top;
}

static void set_timer(struct script_state *state, uint32_t number, double at)
{
	heap_push(&state->timers, (struct due){ at, number, ++state->actors[number].serial });
}

static ALWAYS_INLINE void log_event(struct script_state *state, struct actor *actor)
{
	if (UNLIKELY(state->options.logs_events)) {
		VECTOR_PUSH(&state->run->events,
			    (struct script_event){ state->now, actor->step, actor->woken,
						   actor->cause });
		actor->woken = false;
		actor->cause = (uint32_t)state->run->events.count - 1;
	}
}

static void block(struct script_state *state, struct object *object, uint32_t number,
		  int64_t wanted, enum resume resume)
{
	struct actor *actor = &state->actors[number];
	actor->wanted = wanted;
	actor->blocked_at = state->now;
	actor->resume = resume;
	uint32_t *link = &object->first;
	if (object->first && state->actors[object->last - 1].wanted <= wanted)
		link = &state->actors[object->last - 1].next;
	while (*link && state->actors[*link - 1].wanted < wanted)
		link = &state->actors[*link - 1].next;
	actor->next = *link;
	*link = number + 1;
	if (!actor->next)
		object->last = number + 1;
}

static void wake_first(struct script_state *state, struct object *object, const struct actor *waker)
{
	uint32_t number = object->first - 1;
	struct actor *actor = &state->actors[number];
	object->first = actor->next;
	actor->cause = waker->cause;
	actor->woken = true;
	actor->may_time_out = false;
	actor->serial++;
	if (state->options.wake_ns > 0 && number < state->script->threads &&
	    state->now - actor->blocked_at > BRIEF_WAIT_NS)
		set_timer(state, number, state->now + state->options.wake_ns);
	else
		VECTOR_PUSH(&state->ready, number);
}

static void time_out(struct script_state *state, uint32_t number)
{
	struct actor *actor = &state->actors[number];
	struct object *object = &state->objects[state->script->steps.items[actor->step].object];
	uint32_t *link = &object->first, before = 0;
	while (*link != number + 1) {
		before = *link;
		link = &state->actors[before - 1].next;
	}
	*link = actor->next;
	if (!actor->next)
		object->last = before;
	actor->may_time_out = false;
}

/** The same step always decides the same way, and the steps that pass are spread evenly. */
static bool passes(const struct script_state *state, uint32_t object, int64_t value)
{
	const uint32_t golden = 0x9e3779b9;
	return state->options.splits && (double)(((uint32_t)value + object) * golden) <
						state->options.splits[object] * 0x1p32;
}

static ALWAYS_INLINE bool await(struct script_state *state, uint32_t number, uint32_t counter,
				int64_t wanted)
{
	if (state->objects[counter].level >= wanted || passes(state, counter, wanted))
		return true;
	block(state, &state->objects[counter], number, wanted, RESUME_NEXT);
	return false;
}

static bool take(struct script_state *state, uint32_t number, const struct step *step)
{
	const struct script *script = state->script;
	const struct script_queue *queue = &script->queues.items[step->object];
	if (state->options.in_order || state->served[step->object] == queue->count)
		return await(state, number, queue->counter, step->value);
	uint32_t entry = script->entries.items[queue->first + state->served[step->object]++];
	if (step->op == STEP_TASK)
		state->actors[number].step = entry;
	return await(state, number, queue->counter, script->steps.items[entry].value);
}

static ALWAYS_INLINE bool lock(struct script_state *state, uint32_t number, const struct step *step)
{
	struct object *lock = &state->objects[step->object];
	bool held = lock->holders && (lock->exclusive || step->op == STEP_LOCK);
	bool early = state->options.in_order && lock->level < step->value;
	if (UNLIKELY(held || early) && !passes(state, step->object, step->value)) {
		block(state, lock, number, state->options.in_order ? step->value : 0, RESUME_OP);
		return false;
	}
	lock->level++;
	lock->holders++;
	lock->exclusive = step->op == STEP_LOCK;
	// The next in line may be able to read too.
	if (!lock->exclusive && lock->first)
		wake_first(state, lock, &state->actors[number]);
	return true;
}

/** False if the actor cannot go on to its next step now. */
static ALWAYS_INLINE bool do_op(struct script_state *state, uint32_t number,
				const struct step *step)
{
	struct actor *actor = &state->actors[number];
	struct object *objects = state->objects;
	switch (step->op) {
	case STEP_POST:
		objects[step->object].level += step->value;
		for (struct object *counter = &objects[step->object];
		     counter->first && state->actors[counter->first - 1].wanted <= counter->level;)
			wake_first(state, counter, actor);
		return true;
	case STEP_AWAIT:
		return await(state, number, step->object, step->value);
	case STEP_TICKET:
	case STEP_TASK:
		return take(state, number, step);
	case STEP_LOCK:
	case STEP_READ_LOCK:
		return lock(state, number, step);
	case STEP_UNLOCK:
		// As with a real mutex, whoever is woken has to try again, and may be too late.
		objects[step->object].holders -= objects[step->object].holders > 0;
		if (objects[step->object].first && !objects[step->object].holders)
			wake_first(state, &objects[step->object], actor);
		return true;
	case STEP_UNTIL:
		if ((double)step->value <= state->now)
			return true;
		actor->resume = RESUME_NEXT;
		set_timer(state, number, (double)step->value);
		return false;
	case STEP_MARK:
		if (state->run->marks[step->object] < 0)
			state->run->marks[step->object] = state->now;
		return true;
	case STEP_JUMP:
		if (!step->object || objects[step->object].level++ < STEP_JUMPS_MAX)
			actor->step = state->script->entries.items[step->value] - 1;
		return true;
	case STEP_FINISH:
		state->finished = true;
		return false;
	default:
		return step->op != STEP_STOP;
	}
}

/** False if the actor has to wait. */
static bool begin_wait(struct script_state *state, uint32_t number, const struct step *step,
		       double ns)
{
	if (ns <= 0 ||
	    (step->op == STEP_AWAIT_FOR && await(state, number, step->object, step->value)))
		return true;
	state->actors[number].may_time_out = step->op == STEP_AWAIT_FOR;
	state->actors[number].resume = RESUME_NEXT;
	set_timer(state, number, state->now + ns);
	return false;
}

/** How many times as long work takes, when so many do it at once. */
static ALWAYS_INLINE double slowdown(const struct script_state *state, size_t workers)
{
	return GREATER((double)(int64_t)workers * state->per_core, 1.0);
}

/** False if something else happens before the work is done. */
static ALWAYS_INLINE bool work(struct script_state *state, uint32_t number, double ns)
{
	double service = state->service + ns;
	if (!state->ready.count &&
	    (!state->working.count || service < state->working.items[0].at)) {
		double end = state->now + ns * slowdown(state, state->working.count + 1);
		if (!state->timers.count || end < state->timers.items[0].at) {
			state->service = service;
			state->now = end;
			return true;
		}
	}
	state->actors[number].resume = RESUME_OP;
	heap_push(&state->working, (struct due){ service, number, 0 });
	return false;
}

/** Follow an actor's steps for as long as nothing else is due. */
static ALWAYS_INLINE void act(struct script_state *state, uint32_t number)
{
	struct actor *actor = &state->actors[number];
	enum resume resume = actor->resume;
	if (resume == RESUME_NEXT) {
		log_event(state, actor);
		actor->step++;
	}
	for (;; actor->step++, resume = RESUME_BEGIN) {
		const struct step *step = &state->script->steps.items[actor->step];
		__builtin_prefetch(step + STEPS_AHEAD);
		bool applies = state->options.rules >> step->rule & 1;
		if (resume != RESUME_OP && step->ns > 0) {
			double ns = step->ns * state->options.factors[step->label];
			if (step->op >= STEP_SLEEP ?
				    applies && !begin_wait(state, number, step, ns) :
				    !work(state, number, ns))
				return;
		}
		log_event(state, actor);
		if (applies && !do_op(state, number, step))
			return;
	}
}

/** Let time pass until an actor can go on. Returns it, or GRAPH_NONE if none ever will. */
static ALWAYS_INLINE uint32_t pass_time(struct script_state *state)
{
	heap *timers = &state->timers, *working = &state->working;
	while (timers->count &&
	       timers->items[0].serial != state->actors[timers->items[0].actor].serial)
		heap_pop(timers);
	double factor = slowdown(state, working->count);
	if (working->count) {
		double end = state->now + (working->items[0].at - state->service) * factor;
		if (!timers->count || end <= timers->items[0].at) {
			state->now = end;
			state->service = working->items[0].at;
			return heap_pop(working).actor;
		}
	}
	if (!timers->count)
		return GRAPH_NONE;
	struct due timer = heap_pop(timers);
	state->service += (timer.at - state->now) / factor;
	state->now = timer.at;
	if (state->actors[timer.actor].may_time_out)
		time_out(state, timer.actor);
	return timer.actor;
}

/**
 * All wait for each other. Of those that are first in line for a lock, let in the one that really
 * came first. Returns it, or GRAPH_NONE.
 */
static uint32_t break_lock(struct script_state *state)
{
	const struct script *script = state->script;
	uint32_t found = GRAPH_NONE;
	for (uint32_t i = 0; i < script->threads && !state->options.in_order; i++) {
		uint32_t at = state->actors[i].step;
		const struct step *step = &script->steps.items[at];
		if ((step->op == STEP_LOCK || step->op == STEP_READ_LOCK) &&
		    state->objects[step->object].first == i + 1 &&
		    (found == GRAPH_NONE ||
		     script->times.items[at] < script->times.items[state->actors[found].step]))
			found = i;
	}
	if (found == GRAPH_NONE)
		return found;
	struct actor *actor = &state->actors[found];
	struct object *lock = &state->objects[script->steps.items[actor->step].object];
	lock->first = actor->next;
	lock->holders++;
	actor->resume = RESUME_NEXT;
	state->run->broke_locks = true;
	return found;
}

static void reset(struct script_state *state)
{
	const struct script *script = state->script;
	state->now = state->service = 0;
	state->finished = state->run->broke_locks = false;
	state->working.count = state->timers.count = state->ready.count = 0;
	state->run->events.count = 0;
	memset(state->objects, 0, script->objects * sizeof(*state->objects));
	memset(state->served, 0, script->queues.count * sizeof(*state->served));
	for (uint32_t i = 0; i < script->marks; i++)
		state->run->marks[i] = -1;
	for (uint32_t i = (uint32_t)script->starts.count; i--;) {
		state->actors[i] =
			(struct actor){ .step = script->starts.items[i], .cause = GRAPH_NONE };
		VECTOR_PUSH(&state->ready, i);
	}
}

void script_run(struct script_run *run, const struct script_options *options)
{
	struct script_state *state = run->state;
	state->run = run;
	state->options = *options;
	state->per_core = 1 / options->cores;
	reset(state);
	while (!state->finished) {
		uint32_t actor = state->ready.count ? state->ready.items[--state->ready.count] :
						      pass_time(state);
		if (actor == GRAPH_NONE && (actor = break_lock(state)) == GRAPH_NONE)
			break;
		act(state, actor);
	}
	run->ns = state->now;
	run->slowed_ns = state->now - state->service;
	run->deadlocked = !state->finished;
}

void script_run_init(struct script_run *run, const struct script *script)
{
	struct script_state *state = allocate(1, sizeof(*state));
	state->script = script;
	state->actors = allocate(script->starts.count + 1, sizeof(*state->actors));
	state->objects = allocate(script->objects + 1, sizeof(*state->objects));
	state->served = allocate(script->queues.count + 1, sizeof(*state->served));
	*run = (struct script_run){ .marks = allocate(script->marks + 1, sizeof(*run->marks)),
				    .state = state };
}

void script_run_deinit(struct script_run *run)
{
	struct script_state *state = run->state;
	free(run->marks);
	free(run->events.items);
	if (!state)
		return;
	free(state->working.items);
	free(state->timers.items);
	free(state->ready.items);
	free(state->actors);
	free(state->objects);
	free(state->served);
	free(state);
}
