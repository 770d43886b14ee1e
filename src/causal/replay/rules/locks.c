/* A lock is a resource, which threads take in any order. */
#include "causal/replay/plan.h"

#define HELD_MAX 32 // Locks that a thread holds at once.
// A lock that is held and awaited for less of the run than this cannot matter, and costs time.
#define NEGLIGIBLE_SHARE 0.002
// Nor can one that is only held for moments, as a queue's is, while it stays far from being full.
#define BRIEF_HOLD_NS 2000
#define BRIEF_SHARE 0.05

/** From the call that took a lock to the one that let it go. Both may be a condition's wait. */
struct hold {
	uint32_t lock;
	uint32_t taken, released;
};

struct holder {
	struct held {
		uint32_t lock, depth;
		size_t hold;
	} held[HELD_MAX];
	size_t count;
};

struct lock_use {
	int64_t held_ns, waited_ns, count, taken;
	uint32_t thread;
	bool shared;
};

typedef VECTOR(struct hold) holds;

static struct held *find_held(struct holder *holder, uint32_t lock)
{
	for (size_t i = holder->count; i--;) {
		if (holder->held[i].lock == lock)
			return &holder->held[i];
	}
	return NULL;
}

static void take(holds *holds, struct holder *holder, uint32_t lock, uint32_t call)
{
	struct held *held = find_held(holder, lock);
	if (held) {
		held->depth++;
	} else if (holder->count < HELD_MAX && lock) {
		holder->held[holder->count++] = (struct held){ lock, 1, holds->count };
		VECTOR_PUSH(holds, (struct hold){ lock, call, NONE });
	}
}

static void release(holds *holds, struct holder *holder, uint32_t lock, uint32_t call)
{
	struct held *held = find_held(holder, lock);
	if (held && held->hold < holds->count && !--held->depth) {
		holds->items[held->hold].released = call;
		*held = holder->held[--holder->count];
	}
}

/** They come in the order in which they were taken. */
static void find_holds(const struct recording *recording, holds *ret)
{
	AUTO_FREE struct holder *holders = allocate(recording->threads.count + 1, sizeof(*holders));
	for (uint32_t i = 0; i < recording->calls.count; i++) {
		const struct call *call = &recording->calls.items[i];
		struct holder *holder = &holders[call->thread];
		if (call->op == SYNC_CONDITION_WAIT) {
			release(ret, holder, call->mutex, i);
			take(ret, holder, call->mutex, i);
		} else if (call->op == SYNC_UNLOCK) {
			release(ret, holder, call->object, i);
		} else if ((call->op == SYNC_LOCK || call->op == SYNC_READ_LOCK) && !call->failed) {
			take(ret, holder, call->object, i);
		}
	}
}

static void add_hold(struct plan *plan, const struct hold *hold, struct lock_use *use)
{
	const struct call *taken = call_at(plan->recording, hold->taken);
	const struct call *released = call_at(plan->recording, hold->released);
	struct object_plan *lock = &plan->objects[hold->lock];
	lock->lock = lock->lock ? lock->lock : plan_object(plan);
	struct action *action =
		plan_add(plan, moment_of(plan, taken, PHASE_LOCKED),
			 taken->op == SYNC_READ_LOCK ? STEP_READ_LOCK : STEP_LOCK, RULE_SURE);
	action->object = lock->lock;
	action->value = use->taken++;
	plan_add(plan, moment_of(plan, released, PHASE_START), STEP_UNLOCK, RULE_SURE)->object =
		lock->lock;
}

static bool can_matter(const struct lock_use *use, double wall_ns)
{
	bool is_brief = use->held_ns < use->count * BRIEF_HOLD_NS &&
			(double)use->waited_ns < BRIEF_SHARE / 5 * wall_ns;
	return (double)(use->held_ns + use->waited_ns) >=
	       (is_brief ? BRIEF_SHARE : NEGLIGIBLE_SHARE) * wall_ns;
}

void plan_locks(struct plan *plan)
{
	const struct recording *recording = plan->recording;
	AUTO_FREE struct lock_use *uses = allocate(recording->objects.count, sizeof(*uses));
	holds holds = { 0 };
	find_holds(recording, &holds);
	for (const struct hold *hold = holds.items; hold < holds.items + holds.count; hold++) {
		const struct call *taken = call_at(recording, hold->taken);
		struct lock_use *use = &uses[hold->lock];
		use->shared |= recording->objects.items[hold->lock].is_lock &&
			       use->thread != taken->thread;
		use->thread = taken->thread;
		use->count++;
		recording->objects.items[hold->lock].is_lock = true;
		if (hold->released != NONE)
			use->held_ns += call_at(recording, hold->released)->start - taken->end;
		if (taken->op != SYNC_CONDITION_WAIT && call_blocked(recording, taken))
			use->waited_ns += taken->end - taken->start;
	}
	for (const struct hold *hold = holds.items; hold < holds.items + holds.count; hold++) {
		const struct call *taken = call_at(recording, hold->taken);
		struct lock_use *use = &uses[hold->lock];
		// Where the other holders are not all known, a wait goes by its waker.
		if (!use->shared ||
		    (recording->objects.items[hold->lock].summed && call_blocked(recording, taken)))
			continue;
		if (taken->op != SYNC_CONDITION_WAIT && hold->released != NONE)
			plan_explain(plan, taken, (struct need){ 0 });
		if (hold->released != NONE && can_matter(use, (double)recording->wall_ns))
			add_hold(plan, hold, use);
	}
	free(holds.items);
}
