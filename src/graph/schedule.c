#include "graph/schedule.h"

#include "util/nomalloc/sys.h"

struct queued {
	int64_t time;
	uint32_t node;
};

/** A binary heap, with the earliest first. */
struct queue {
	VECTOR(struct queued);
};

static bool is_before(struct queued a, struct queued b)
{
	return a.time != b.time ? a.time < b.time : a.node < b.node;
}

static void push(struct queue *queue, struct queued item)
{
	size_t at = queue->count;
	VECTOR_PUSH(queue, item);
	for (; at && is_before(item, queue->items[(at - 1) / 2]); at = (at - 1) / 2)
		queue->items[at] = queue->items[(at - 1) / 2];
	queue->items[at] = item;
}

static struct queued pop(struct queue *queue)
{
	struct queued first = queue->items[0], item = queue->items[--queue->count];
	size_t at = 0;
	for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
		child += child + 1 < queue->count &&
			 is_before(queue->items[child + 1], queue->items[child]);
		if (!is_before(queue->items[child], item))
			break;
		queue->items[at] = queue->items[child];
	}
	queue->items[at] = item;
	return first;
}

void graph_schedule_init(struct graph_schedule *schedule, const struct graph *graph)
{
	size_t count = graph->times.count;
	*schedule = (struct graph_schedule){
		.graph = graph,
		.durations = allocate(count, sizeof(int64_t)),
		.doubled = GRAPH_NONE,
		.held_by = allocate(count, sizeof(uint32_t)),
		.first_waiter = allocate(count + 1, sizeof(uint32_t)),
		.waiters = allocate(graph->edges.count, sizeof(uint32_t)),
	};
	// Find where each node's waiters end, and then fill them in from there backwards.
	const struct graph_edge *edges = graph->edges.items;
	for (size_t i = 0; i < graph->edges.count; i++)
		schedule->first_waiter[edges[i].from]++;
	for (size_t node = 1; node <= count; node++)
		schedule->first_waiter[node] += schedule->first_waiter[node - 1];
	for (uint32_t node = 0, i = 0; node < count; node++) {
		for (; i < graph->edge_ends.items[node]; i++)
			schedule->waiters[--schedule->first_waiter[edges[i].from]] = node;
	}
}

void graph_schedule_deinit(struct graph_schedule *schedule)
{
	free(schedule->durations);
	free(schedule->held_by);
	free(schedule->first_waiter);
	free(schedule->waiters);
}

struct simulation {
	struct graph_schedule *schedule;
	struct queue ready; // By when they really happened.
	struct queue running; // By when they will end.
	size_t busy;
	int64_t now;
};

static void release(struct simulation *simulation, uint32_t node)
{
	const struct graph_schedule *schedule = simulation->schedule;
	for (int part = 0; part <= (node == schedule->doubled); part++) {
		if (schedule->durations[node] > 0)
			push(&simulation->ready,
			     (struct queued){ schedule->graph->times.items[node], node });
		else
			push(&simulation->running, (struct queued){ simulation->now, node });
	}
}

int64_t graph_schedule_run(struct graph_schedule *schedule, size_t workers)
{
	const struct graph *graph = schedule->graph;
	size_t count = graph->times.count;
	struct simulation simulation = { .schedule = schedule };
	AUTO_FREE uint32_t *waiting = allocate(count, sizeof(uint32_t));
	schedule->last = GRAPH_NONE;
	for (uint32_t node = 0; node < count; node++) {
		schedule->held_by[node] = GRAPH_NONE;
		waiting[node] = graph->edge_ends.items[node] - graph_first_edge(graph, node);
		if (!waiting[node])
			release(&simulation, node);
	}

	bool half_done = false;
	while (simulation.ready.count || simulation.running.count) {
		// All that ends now is dealt with before anything starts.
		if (simulation.ready.count && simulation.busy < workers &&
		    (!simulation.running.count ||
		     simulation.running.items[0].time > simulation.now)) {
			uint32_t node = pop(&simulation.ready).node;
			int64_t end = simulation.now + schedule->durations[node];
			push(&simulation.running,
			     (struct queued){ LESSER(end, GRAPH_NS_MAX), node });
			simulation.busy++;
			continue;
		}
		if (!simulation.running.count)
			break;
		struct queued done = pop(&simulation.running);
		simulation.now = done.time;
		simulation.busy -= schedule->durations[done.node] > 0;
		if (done.node == schedule->doubled && (half_done = !half_done))
			continue;
		schedule->last = done.node;
		for (uint32_t i = schedule->first_waiter[done.node];
		     i < schedule->first_waiter[done.node + 1]; i++) {
			schedule->held_by[schedule->waiters[i]] = done.node;
			if (!--waiting[schedule->waiters[i]])
				release(&simulation, schedule->waiters[i]);
		}
	}
	free(simulation.ready.items);
	free(simulation.running.items);
	return simulation.now;
}
