#include "graph/graph.h"

#include "util/nomalloc/sys.h"

void graph_deinit(struct graph *graph)
{
	free(graph->times.items);
	free(graph->edge_ends.items);
	free(graph->edges.items);
}

uint32_t graph_add_node(struct graph *graph, int64_t time)
{
	must(graph->edges.count < GRAPH_NONE && graph->times.count < GRAPH_NONE);
	VECTOR_PUSH(&graph->edge_ends, (uint32_t)graph->edges.count);
	VECTOR_PUSH(&graph->times, time);
	return (uint32_t)graph->times.count - 1;
}

uint32_t graph_add_moment(struct graph *graph, int64_t time)
{
	const int64_t *times = graph->times.items;
	struct graph_edge *latest = NULL;
	for (size_t i = graph_first_edge(graph, graph->times.count); i < graph->edges.count; i++) {
		struct graph_edge *edge = &graph->edges.items[i];
		edge->ns = LESSER(edge->ns, time - times[edge->from]);
		if (!latest || times[edge->from] >= times[latest->from])
			latest = edge;
	}
	if (latest)
		latest->ns = time - times[latest->from];
	return graph_add_node(graph, time);
}

/** How much longer an edge to `node` could be without holding it up. */
static int64_t slack(const struct graph *graph, const struct graph_edge *edge, size_t node)
{
	return graph->times.items[node] - graph->times.items[edge->from] - edge->ns;
}

const struct graph_edge *graph_critical_edge(const struct graph *graph, uint32_t node)
{
	const struct graph_edge *edge = &graph->edges.items[graph->edge_ends.items[node] - 1];
	while (slack(graph, edge, node))
		edge--;
	return edge;
}

static int64_t add_gain(int64_t gain, int64_t more)
{
	return gain + LESSER(GREATER(more, 0), GRAPH_NS_MAX - gain);
}

int64_t graph_gain(const struct graph *graph,
		   int64_t (*less_ns)(const struct graph_edge *edge, const void *context),
		   const void *context)
{
	// How much sooner each node comes, which unlike its new time cannot overflow.
	AUTO_FREE int64_t *gains = allocate(graph->times.count, sizeof(*gains));
	int64_t least = 0;
	for (size_t node = 1, i = 0; node < graph->times.count; gains[node++] = least) {
		for (least = GRAPH_NS_MAX; i < graph->edge_ends.items[node]; i++) {
			const struct graph_edge *edge = &graph->edges.items[i];
			int64_t gain = add_gain(gains[edge->from], slack(graph, edge, node));
			if (edge->label != GRAPH_NONE)
				gain = add_gain(gain, less_ns(edge, context));
			least = LESSER(least, gain);
		}
	}
	return least;
}
