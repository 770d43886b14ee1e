/*
 * The plan of a replay. The files of rules/ each read one kind of meeting in the recording, and
 * say what a thread did at a moment: it added to a counter, awaited one, took a lock. model.c then
 * makes a script of those actions and of the work between them.
 *
 * An action that awaits is placed at the moment when the wait was really over, and one that posts
 * at the moment when its call began. So the recorded order is always one way for the script to run.
 */
#ifndef LEVER_CAUSAL_REPLAY_PLAN_H
#define LEVER_CAUSAL_REPLAY_PLAN_H

#include "causal/replay/recording.h"
#include "graph/script.h"

/** Why an action is in the plan. The recording cannot settle any but the first. */
enum rule {
	RULE_SURE,
	// These probably hold:
	RULE_ORDER, // A thread needed all that was signalled before it looked.
	RULE_RENDEZVOUS, // A thread that woke another would have waited for it.
	RULE_DELIVERY, // A large MPI message waits for its receiver.
	RULE_BLIND, // A wait with no known waker keeps its length.
	RULE_PACING, // Sleeps in a loop keep their number.
	RULE_SUSPECTED, // Work on a GPU waited for what the trace only suggests.
	// These probably do not:
	RULE_DEPTH, // A queue holds no more than it was seen to.
	RULE_UNTESTED, // As RULE_ORDER, for code that never waited.
	RULE_POLLING, // As RULE_PACING, though the loop ended just as another thread was done.
	RULE_TURNS, // An event loop serves its connections in the order that it did.
	RULE_SHARING, // Threads that work equally long share out their work unseen. See crews.c.
	RULE_OUTSIDE, // What came from outside the recording would come no sooner.
	RULES,
};

#define RULE_BIT(rule) (1u << (rule))
#define RULES_LIKELY (RULE_BIT(RULE_DEPTH) - 1)

struct moment {
	uint32_t thread;
	uint32_t order; // Among those of its thread at the same time.
	int64_t time;
};

/** A struct step, without the work that comes before it. */
struct action {
	int64_t time, value;
	uint32_t order;
	uint32_t object;
	union {
		uint32_t site; // Tells the code that it is in from other code.
		uint32_t pause; // For STEP_SLEEP and STEP_AWAIT_FOR: the thread's, or NONE.
	};
	uint32_t entry; // Of the script's entries, the one that is to be this step; or NONE.
	uint8_t op, rule;
};

struct span {
	int64_t start, end;
};

static inline int span_by_start(const void *left, const void *right)
{
	return COMPARE(((const struct span *)left)->start, ((const struct span *)right)->start);
}

struct thread_plan {
	struct buffer actions; // struct action
	VECTOR(struct span) idle; // It only waited, even if that took CPU time.
	int64_t work_ns; // Once its steps are made.
	bool is_in_pool; // It takes tasks that others could.
	bool is_awaited; // The run is not over until it is.
	bool has_counters; // Others depend on it, or it on them, other than by locks.
};

/** What a call's thread was found to await at it. */
struct need {
	uint32_t counter; // Or 0.
	int64_t level;
};

struct object_plan {
	uint32_t lock; // Its number in the script, or 0.
	bool is_seen; // Its meetings that did not block are known.
	bool is_outside; // A pipe or socket whose other end was not recorded.
	bool is_load; // And what comes through it is no answer to the program's requests.
};

/** A wait for a lock that is in the plan only as a wait for its waker. */
struct lock_wait {
	uint32_t object, counter;
};

/** What time is spent on. */
enum context_kind {
	CONTEXT_RUNNING,
	CONTEXT_WAITING, // For a timer, a device or a program that was not recorded.
	CONTEXT_LEVER, // In its wrappers.
	CONTEXT_KERNEL, // The rest are a GPU's.
	CONTEXT_COPY,
	CONTEXT_DEVICE, // Any other operation.
};

/** On a GPU, after `from` come a delay and perhaps an operation, and then `to` is posted. */
struct device_edge {
	struct need from;
	int64_t start; // Its time, if `from` has no counter.
	int64_t delay_ns, op_ns;
	uint32_t to, op_site;
	uint8_t op_kind; // enum context_kind
	uint8_t rule;
	bool is_blind; // Nothing says what the delay was for.
};

struct plan {
	struct recording *recording;
	struct script *script;
	struct thread_plan *threads; // And one more, which ends the run.
	struct object_plan *objects;
	struct need *needs; // By call.
	VECTOR(struct lock_wait) lock_waits;
	VECTOR(uint32_t)
	more_actors; // The entries at which those begin that are not a whole thread.
	VECTOR(struct device_edge) device_edges;
	double hidden_work_ns; // In the program's own code, while it was at a barrier.
	uint32_t rules; // The RULE_BIT()s that are used.
	bool cut_off; // The recording ended before the program did.
};

void plan_init(struct plan *plan, struct recording *recording, struct script *script);
void plan_deinit(struct plan *plan);

/** The moments of a call, in their order. */
enum phase { PHASE_BEFORE, PHASE_START, PHASE_END, PHASE_AFTER, PHASE_LOCKED, PHASES };

static inline struct moment moment_of(const struct plan *plan, const struct call *call,
				      enum phase phase)
{
	return (struct moment){ call->thread,
				1 + call_number(plan->recording, call) * PHASES + phase,
				phase <= PHASE_START ? call->start : call->end };
}

/** After all else that the thread did at that time. */
static inline struct moment moment_at(uint32_t thread, int64_t time)
{
	return (struct moment){ thread, UINT32_MAX, time };
}

/** Actions at one moment keep the order in which they are added. Valid until the next is. */
struct action *plan_add(struct plan *plan, struct moment moment, enum step_op op, enum rule rule);

/** A new counter or lock. */
static inline uint32_t plan_object(struct plan *plan)
{
	return plan->script->objects++;
}

/** A new place among the script's entries, for an action to name as its `entry`. */
uint32_t plan_entry(struct plan *plan);

void plan_post(struct plan *plan, struct moment moment, uint32_t counter, int64_t amount);
void plan_await(struct plan *plan, struct moment moment, struct need need, enum rule rule);

/** `to` cannot be passed until `from` has been. Returns what `to` awaits. */
struct need plan_edge(struct plan *plan, struct moment from, struct moment to, enum rule rule);

/** Say that what the call waited for is in the plan: it is `need`, if that has a counter. */
void plan_explain(struct plan *plan, const struct call *call, struct need need);

/** The thread did nothing of use in this time, and its pauses there are explained. */
void plan_idle(struct plan *plan, uint32_t thread, struct span span);

/** One take from a queue, which needs the queue's counter to have reached `level`. */
struct take {
	struct moment moment;
	int64_t level;
};

enum sharing {
	SHARING_TOKENS, // Any thread can have the next, and goes on with its own work.
	SHARING_TASKS, // Any thread can have the next, and does the work that came with it.
};

/** `takes` are in their real order. Workers that end in a wait for `object` are of the pool. */
void plan_takes(struct plan *plan, const struct take *takes, size_t count, uint32_t counter,
		enum sharing sharing, enum rule rule, uint32_t object);

// The rules, in the order in which they must be applied.
void plan_lives(struct plan *plan);
void plan_teams(struct plan *plan);
void plan_semaphores(struct plan *plan);
void plan_channels(struct plan *plan);
void plan_monitors(struct plan *plan);
void plan_loops(struct plan *plan);
void plan_locks(struct plan *plan);
void plan_messages(struct plan *plan);
void plan_devices(struct plan *plan);
void plan_spins(struct plan *plan);
void plan_pauses(struct plan *plan);
void plan_ends(struct plan *plan);

#endif
