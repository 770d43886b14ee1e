/*
 * A rank that was late because it sat in MPI was mostly waiting itself. What it is charged for that
 * goes on to those that it waited for, in proportion, and so along a chain to whoever was working.
 */
#include "mpi/ranks.h"

#include <math.h>

#define SWEEPS_MAX 200
// A rank passes all of it on if it waited for this share of its time in MPI.
#define WAITING_ENOUGH 0.25

struct node {
	size_t first_edge, end_edge, next_edge;
	double waited, passes; // The second is the share of `owed` that goes on.
	double owed, kept, inherited, direct;
	bool visited;
};

struct graph {
	const struct sum *sums;
	struct node *nodes; // The members, then the pool.
	size_t count;
	uint32_t *order;
};

static uint32_t node_of(const struct graph *graph, uint32_t member)
{
	return member == POOL ? (uint32_t)graph->count - 1 : member;
}

static void build(struct graph *graph, const struct ranks *ranks)
{
	for (size_t i = 0; i < ranks->sums.count; i++) {
		const struct sum *sum = &ranks->sums.items[i];
		if (sum->key.kind == SUM_CAUSE)
			graph->nodes[sum->key.first].direct += (double)sum->values[0];
		if (sum->key.kind != SUM_EDGE)
			continue;
		struct node *waiter = &graph->nodes[node_of(graph, sum->key.first)];
		if (!waiter->end_edge)
			waiter->first_edge = waiter->next_edge = i;
		waiter->end_edge = i + 1;
		waiter->waited += (double)sum->values[0] + (double)sum->values[1];
		if (sum->key.second != POOL)
			graph->nodes[sum->key.second].owed += (double)sum->values[1];
	}
	for (size_t i = 0; i < graph->count; i++) {
		struct node *node = &graph->nodes[i];
		double in_mpi = i + 1 < graph->count ? (double)ranks->figures[i].mpi_ns : 0;
		node->passes =
			node->waited > 0 ? fmin(node->waited / (WAITING_ENOUGH * in_mpi), 1) : 0;
	}
}

/** Each before those that it waited for, as far as circles allow: a chain then takes one sweep. */
static void sort(struct graph *graph)
{
	AUTO_FREE uint32_t *stack = allocate(graph->count, sizeof(*stack));
	size_t left = graph->count, depth = 0;
	for (uint32_t root = 0; root < graph->count; root++) {
		if (!graph->nodes[root].visited)
			stack[depth++] = root;
		while (depth) {
			struct node *node = &graph->nodes[stack[depth - 1]];
			node->visited = true;
			if (node->next_edge == node->end_edge) {
				graph->order[--left] = stack[--depth];
				continue;
			}
			uint32_t next = node_of(graph, graph->sums[node->next_edge++].key.second);
			if (!graph->nodes[next].visited)
				stack[depth++] = next;
		}
	}
}

/** Returns how much was passed on. */
static double sweep(struct graph *graph, bool backwards)
{
	double moved = 0;
	for (size_t i = 0; i < graph->count; i++) {
		struct node *node =
			&graph->nodes[graph->order[backwards ? graph->count - 1 - i : i]];
		double amount = node->owed * node->passes;
		node->kept += node->owed - amount;
		node->owed = 0;
		moved += amount;
		for (size_t edge = node->first_edge; edge < node->end_edge && amount > 0; edge++) {
			const struct sum *sum = &graph->sums[edge];
			struct node *culprit = &graph->nodes[node_of(graph, sum->key.second)];
			culprit->inherited += amount * (double)sum->values[0] / node->waited;
			culprit->owed += amount * (double)sum->values[1] / node->waited;
		}
	}
	return moved;
}

static int64_t whole_ns(double ns)
{
	return llround(fmin(ns, (double)TIME_MAX));
}

struct cause *blame_follow(const struct ranks *ranks, size_t *ret_count)
{
	struct graph graph = { .sums = ranks->sums.items, .count = ranks->job->members.count + 1 };
	graph.nodes = allocate(graph.count, sizeof(*graph.nodes));
	graph.order = allocate(graph.count, sizeof(*graph.order));
	build(&graph, ranks);
	sort(&graph);
	// Neighbours wait for each other both ways, so the order may be against the heavier one.
	for (int i = 0; i < SWEEPS_MAX && sweep(&graph, i % 2) >= 1;)
		i++;

	VECTOR(struct cause) causes = { 0 };
	for (size_t i = 0; i < ranks->sums.count; i++) {
		const struct sum *sum = &ranks->sums.items[i];
		if (sum->key.kind != SUM_CAUSE)
			continue;
		const struct node *node = &graph.nodes[sum->key.first];
		int64_t inherited =
			whole_ns(node->inherited * (double)sum->values[0] / node->direct);
		VECTOR_PUSH(&causes,
			    (struct cause){ sum->key.first, sum->key.second,
					    add_ns(sum->values[0], inherited), sum->values[0] });
	}
	for (uint32_t i = 0; i + 1 < graph.count; i++) {
		int64_t kept = whole_ns(graph.nodes[i].kept + graph.nodes[i].owed);
		if (kept)
			VECTOR_PUSH(&causes, (struct cause){ i, PLACE_IN_MPI, kept, 0 });
	}
	free(graph.nodes);
	free(graph.order);
	*ret_count = causes.count;
	return causes.items;
}
