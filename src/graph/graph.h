/*
 * What waited for what. A node is something that happened at a known time, and its edges come from
 * the nodes that it waited for. A node takes 12 bytes and an edge 16, and every walk is linear.
 *
 * Nodes are numbered from 0 as they are added: first add a node's edges, and then the node.
 */
#ifndef LEVER_GRAPH_GRAPH_H
#define LEVER_GRAPH_GRAPH_H

#include "util/memory.h"

#include <stdint.h>

#define GRAPH_NONE UINT32_MAX
/** No time is further from 0 than this, and sums stop here. */
#define GRAPH_NS_MAX (INT64_MAX / 2)

struct graph_edge {
	int64_t ns; // The least time from `from` to the node that waited.
	uint32_t from;
	uint32_t label; // The caller's number for what took that time, or GRAPH_NONE.
};

/** Starts zeroed. */
struct graph {
	VECTOR(int64_t) times; // By node: when it really happened.
	VECTOR(uint32_t) edge_ends; // By node: where its edges end, and the next node's begin.
	VECTOR(struct graph_edge) edges;
};

void graph_deinit(struct graph *graph);

/** The next node to be added waits for `edge.from`. */
static inline void graph_add_edge(struct graph *graph, struct graph_edge edge)
{
	VECTOR_PUSH(&graph->edges, edge);
}

/** Returns its number. */
uint32_t graph_add_node(struct graph *graph, int64_t time);

static inline uint32_t graph_first_edge(const struct graph *graph, size_t node)
{
	return node ? graph->edge_ends.items[node - 1] : 0;
}

/*
 * The longest path. These need a graph that was built with graph_add_moment() alone, in which node
 * 0 is the start of the run and the last node its end.
 */

/**
 * Add a node whose edges come from earlier nodes; all but the first need one. The edges are fitted
 * to what was recorded, so that the longest path to the node ends at `time`: none stays longer than
 * that allows, and the one from the latest node takes up the rest of the delay.
 */
uint32_t graph_add_moment(struct graph *graph, int64_t time);

/** The edge by which the longest path reaches `node`, which is not 0. Of equals, the last added. */
const struct graph_edge *graph_critical_edge(const struct graph *graph, uint32_t node);

/** How much sooner the run would end if each edge with a label took `less_ns()` less. */
int64_t graph_gain(const struct graph *graph,
		   int64_t (*less_ns)(const struct graph_edge *edge, const void *context),
		   const void *context);

#endif
