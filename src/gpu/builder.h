/* The graph of waits while it is being built, and the steps that all of its rules are made of. */
#ifndef LEVER_GPU_BUILDER_H
#define LEVER_GPU_BUILDER_H

#include "gpu/waits.h"

#define SKEW_NS 2000 // By which the clocks of host and device may disagree.
#define LATENCY_NS 20000 // A call, or the start of an operation, may take this without any wait.
#define WAKE_NS 50000 // From the end of what is awaited until the waiter goes on, at most.

typedef VECTOR(uint32_t) index_list;

struct queue {
	index_list ops; // Those added so far.
	uint32_t tail; // The moment by which they, and all that it was told to wait for, are over.
	uint32_t orphan; // Its next operation with no call, plus 1.
	uint32_t unawaited; // The first of `ops` that no wait for the whole queue has covered.
	bool untimed; // It has work with no times that nothing has waited for.
	bool held; // By an unknown event.
};

/** A process. */
struct scope {
	index_list running; // A heap by end, of the operations that `joined` does not cover.
	uint32_t joined; // A moment after all the others.
	bool untimed;
};

struct device {
	uint32_t legacy_tail; // Of CUDA's default stream.
	index_list blocking; // The ends of blocking streams' work since.
};

struct thread {
	uint32_t end; // Its last moment so far.
	bool held; // It told some stream to wait for some event, and the trace names neither.
};

struct builder {
	const struct gpu_work *work;
	struct gpu_op *ops;
	struct gpu_waits *waits;
	struct graph *graph;
	struct thread *threads;
	struct queue *queues;
	struct device *devices;
	VECTOR(struct scope) scopes;
	struct intern scope_keys;
	index_list events, nodes; // The moment of each event, and the end of each graph node.
	struct intern event_keys, node_keys;
	uint32_t *ends; // Each operation's last moment, once it is added.
	index_list by_end; // The operations on queues.
	index_list orphans; // By start.
	size_t next_orphan, queued;
	index_list gates; // What the current call's own work waits for.
	bool gate_unknown;
};

static inline int64_t time_of(const struct builder *builder, uint32_t moment)
{
	return builder->graph->times.items[moment];
}

/** The next moment comes after `from`. If it is not the last thing awaited, by `ns` at least. */
static inline void follow(struct builder *builder, uint32_t from, uint32_t label, int64_t ns)
{
	graph_add_edge(builder->graph, (struct graph_edge){ ns, from, label });
}

/** The same, unless the trace shows that it did not wait for that. Returns the later time. */
int64_t follow_if_over(struct builder *builder, uint32_t from, int64_t time, int64_t ready);

/** A moment that comes as soon as both have. Either may be 0. */
uint32_t join_moments(struct builder *builder, uint32_t a, uint32_t b);

/** A moment at `time`, which `from` waited for for a reason that is not known. */
uint32_t wait_unknown(struct builder *builder, uint32_t from, int64_t time);

struct scope *scope_of(struct builder *builder, uint64_t scope);

size_t count_ended(const struct builder *builder, int64_t time);

/** The end of the process's last operation to end after `from` and by `until`, or 0. */
uint32_t last_to_end(const struct builder *builder, uint64_t scope, int64_t from, int64_t until);

/** The same, if it ended so shortly before `until` that it explains the delay since `from`. */
uint32_t cause_of_delay(const struct builder *builder, uint64_t scope, int64_t from, int64_t until);

#endif
