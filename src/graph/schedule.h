/*
 * How long a graph would take on so many workers. Each node is a task that holds one worker for its
 * duration, and is ready once all that it waits for have ended; the edges' own times play no part.
 * Of the ready tasks, the one that really happened first goes first. Edges may come from any node,
 * but tasks that wait for each other in a circle never run.
 */
#ifndef LEVER_GRAPH_SCHEDULE_H
#define LEVER_GRAPH_SCHEDULE_H

#include "graph/graph.h"

struct graph_schedule {
	const struct graph *graph;

	// The caller's to set, before any run.
	int64_t *durations; // By node, and 0 at first. A task that takes no time needs no worker.
	uint32_t doubled; // A task that runs twice over, on any two workers; or GRAPH_NONE.

	// After a run: the task that ended last, and for each task the one that it last waited for,
	// or GRAPH_NONE. With enough workers, that chain is the longest path, backwards.
	uint32_t last, *held_by;

	uint32_t *first_waiter, *waiters; // The edges, by the node that they come from.
};

/** The graph must not change while the schedule is in use. */
void graph_schedule_init(struct graph_schedule *schedule, const struct graph *graph);
void graph_schedule_deinit(struct graph_schedule *schedule);

/** Returns the nanoseconds until the last task ends. */
int64_t graph_schedule_run(struct graph_schedule *schedule, size_t workers);

#endif
