/*
 * Follows chains of waiting back to whoever was working.
 *
 * If A waited for B because B was in an MPI call, then B was probably waiting too, say for C. That
 * part of A's wait is *owed* by B, which passes it on to the members that it waited for, in
 * proportion to those waits. The part that meets a member at work stays there. The rest is passed
 * on again, until too little moves to matter.
 */
#include "mpi/ranks.h"

#include <math.h>

#define SWEEPS_MAX 200
// A member passes on all that it owes if at least this share of its time in MPI was waiting.
#define WAITING_ENOUGH 0.25

/** A member, or the pool. Times are in ns. */
struct node {
	size_t first_edge, end_edge; // Its SUM_EDGE sums, which say whom it waited for.
	size_t next_edge; // For the search in order_nodes().
	bool visited;
	double waited; // All its own waiting.
	double passes; // The share of `owed` that it passes on.
	double owed; // Others' waiting for its time in MPI, not yet passed on or kept.
	double kept; // What it did not pass on, as it was moving data and not waiting.
	double direct; // Others' waiting for its work.
	double inherited; // Waiting that reached its work through other members.
};

struct wait_graph {
	const struct sum *sums;
	struct node *nodes; // The members, then the pool.
	size_t count;
	uint32_t *order; // In which a sweep visits the nodes.
};

static uint32_t node_of(const struct wait_graph *graph, uint32_t member)
{
	return member == POOL ? (uint32_t)graph->count - 1 : member;
}

static void build(struct wait_graph *graph, const struct ranks *ranks)
{
	for (size_t i = 0; i < ranks->sums.count; i++) {
		const struct sum *sum = &ranks->sums.items[i];
		if (sum->key.kind == SUM_CAUSE)
			graph->nodes[sum->key.cause.member].direct += (double)sum->ns;
		if (sum->key.kind != SUM_EDGE)
			continue;
		struct node *waiter = &graph->nodes[node_of(graph, sum->key.edge.waiter)];
		if (!waiter->end_edge)
			waiter->first_edge = waiter->next_edge = i;
		waiter->end_edge = i + 1;
		waiter->waited += (double)sum->late_work_ns + (double)sum->late_mpi_ns;
		if (sum->key.edge.late_member != POOL)
			graph->nodes[sum->key.edge.late_member].owed += (double)sum->late_mpi_ns;
	}
	for (size_t i = 0; i < graph->count; i++) {
		struct node *node = &graph->nodes[i];
		double in_mpi = i + 1 < graph->count ? (double)ranks->figures[i].mpi_ns : 0;
		node->passes =
			node->waited > 0 ? fmin(node->waited / (WAITING_ENOUGH * in_mpi), 1) : 0;
	}
}

/**
 * Put each node before those that it waited for, as far as cycles allow, by a depth-first search.
 * One sweep then carries a wait along a whole chain.
 */
static void order_nodes(struct wait_graph *graph)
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
			uint32_t next =
				node_of(graph, graph->sums[node->next_edge++].key.edge.late_member);
			if (!graph->nodes[next].visited)
				stack[depth++] = next;
		}
	}
}

/** Have each node in turn pass on what it owes. Returns how much was passed on. */
static double sweep(struct wait_graph *graph, bool backwards)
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
			struct node *late =
				&graph->nodes[node_of(graph, sum->key.edge.late_member)];
			late->inherited += amount * (double)sum->late_work_ns / node->waited;
			late->owed += amount * (double)sum->late_mpi_ns / node->waited;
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
	struct wait_graph graph = { .sums = ranks->sums.items,
				    .count = ranks->job->members.count + 1 };
	graph.nodes = allocate(graph.count, sizeof(*graph.nodes));
	graph.order = allocate(graph.count, sizeof(*graph.order));
	build(&graph, ranks);
	order_nodes(&graph);
	// Two members that wait for each other make a cycle, in which either order may be the slow
	// one. So sweep forwards and backwards in turn.
	for (int i = 0; i < SWEEPS_MAX && sweep(&graph, i % 2) >= 1;)
		i++;

	VECTOR(struct cause) causes = { 0 };
	for (size_t i = 0; i < ranks->sums.count; i++) {
		const struct sum *sum = &ranks->sums.items[i];
		if (sum->key.kind != SUM_CAUSE)
			continue;
		const struct node *node = &graph.nodes[sum->key.cause.member];
		// What a member inherited is spread over its places as its direct blame is.
		int64_t inherited = whole_ns(node->inherited * (double)sum->ns / node->direct);
		VECTOR_PUSH(&causes, (struct cause){ sum->key.cause.member, sum->key.cause.place,
						     add_ns(sum->ns, inherited), sum->ns });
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
