/*
 * A graph whose edges are settled as it runs. Actors follow lists of steps, share some cores
 * evenly, and meet at counters and locks. So who waits for whom may change when a step is
 * shortened, which the fixed edges of graph.h cannot express.
 *
 * A run ends even if the actors deadlock.
 */
#ifndef LEVER_GRAPH_SCRIPT_H
#define LEVER_GRAPH_SCRIPT_H

#include "graph/graph.h"

enum step_op {
	// These first work for `ns`, on a core.
	STEP_WORK,
	STEP_POST, // Add `value` to the counter `object`.
	STEP_AWAIT, // Until that counter reaches `value`.
	// The nth actor to come to the queue `object` awaits the `value` of the queue's nth step.
	STEP_TICKET,
	STEP_TASK, // The same, and it then goes on from that step.
	STEP_LOCK, // `value` counts the times that the lock `object` was really taken before.
	STEP_READ_LOCK,
	STEP_UNLOCK,
	STEP_UNTIL, // Until the time `value`.
	STEP_MARK, // Note the time as the mark `object`, unless it is noted already.
	// To `entries[value]`. One that goes back needs a counter, `object`, other than 0; it is
	// then
	// made at most STEP_JUMPS_MAX times.
	STEP_JUMP,
	STEP_STOP, // The actor ends. Every list of steps ends with this.
	STEP_FINISH, // The run ends.

	// These wait for `ns`, and need no core.
	STEP_SLEEP,
	STEP_AWAIT_FOR, // As STEP_AWAIT, but for `ns` at most.
};

#define STEP_JUMPS_MAX 12

struct step {
	float ns;
	uint32_t label; // The caller's number for what takes that time.
	int64_t value;
	uint32_t object; // Counters and locks are numbered together, and queues and marks apart.
	uint8_t op;
	uint8_t rule; // The op is left out unless this bit of a run's `rules` is set.
};

struct script_queue {
	uint32_t counter;
	uint32_t first, count; // In `entries`.
};

/** Starts zeroed. */
struct script {
	VECTOR(struct step) steps;
	VECTOR(int64_t) times; // By step: when it really ended.
	VECTOR(uint32_t) starts; // By actor: its first step.
	VECTOR(struct script_queue) queues;
	VECTOR(uint32_t) entries; // Steps, for queues and jumps.
	uint32_t objects, marks; // How many there are.
	uint32_t threads; // The first so many actors take `wake_ns` to wake, and the rest no time.
};

void script_deinit(struct script *script);

/** A step that was done. Following `cause` from the last of a run gives its critical path. */
struct script_event {
	double time;
	uint32_t step : 31;
	uint32_t woken : 1; // The time since its cause went on waking up, and not on the step.
	uint32_t cause; // The event that let it begin, or that ended its wait; or GRAPH_NONE.
};

struct script_options {
	const float *factors; // By label: what to multiply `ns` by.
	const float
		*splits; // By object: the chance that an actor passes it without waiting; or NULL.
	double cores;
	double wake_ns; // What it takes a blocked actor to get going.
	uint32_t rules;
	// Locks and tickets are taken in the order that they really were. Slower than it need be,
	// but a script that tells the truth cannot then deadlock.
	bool in_order;
	bool logs_events;
};

/** Runs one script again and again. Each thread needs its own. */
struct script_run {
	// The results of the last run:
	double ns;
	double slowed_ns; // That an actor that worked throughout would have lost to sharing cores.
	bool deadlocked; // It ended there.
	bool broke_locks; // To get out of a deadlock, an actor was let into a lock that was held.
	double *marks; // Negative if it was not reached.
	VECTOR(struct script_event) events; // With `logs_events`.

	struct script_state *state;
};

/** The script must not change while the run is in use. */
void script_run_init(struct script_run *run, const struct script *script);
void script_run_deinit(struct script_run *run);

void script_run(struct script_run *run, const struct script_options *options);

#endif
