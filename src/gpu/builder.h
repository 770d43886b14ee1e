/* The graph of waits while it is being built, and the steps that all of its rules are made of. */
#ifndef LEVER_GPU_BUILDER_H
#define LEVER_GPU_BUILDER_H

#include "gpu/waits.h"

#define SKEW_NS 2000 // By which the clocks of host and device may disagree.
#define LATENCY_NS 20000 // A call, or the start of an operation, may take this without any wait.
#define WAKE_NS 50000 // From the end of what is awaited until the waiter goes on, at most.

#define QUEUES_SUSPECTED 8 // A wait that names no queue may be for any of this many in recent use.

typedef VECTOR(uint32_t) index_list;

struct queue {
	uint32_t tail; // The moment by which its work, and all that it was told to wait for, is
		       // over.
	index_list tails; // Each that it has had; if it is out of order, its operations' ends.
	VECTOR(uint64_t) ids; // In PyTorch's traces, of the call that brought each of those.
	uint32_t last_op; // Plus 1.
	uint32_t orphan; // Its next operation with no call, plus 1.
	uint32_t unawaited; // The first of `tails` that no wait for the whole queue has covered.
	bool untimed; // It has work with no times that nothing has waited for.
	bool held; // By an unknown event.
};

/** A process. */
struct scope {
	index_list running; // A heap by end, of the operations that `joined` does not cover.
	uint32_t joined; // A moment after all the others.
	uint32_t queues[QUEUES_SUSPECTED]; // Plus 1; the latest to be used comes first.
	uint32_t recorded; // The moment of the latest call to record an event, or 0.
	bool untimed;
};

struct device {
	uint32_t legacy_tail; // Of CUDA's default stream.
	index_list blocking; // The ends of blocking streams' work since.
};

struct thread {
	uint32_t end; // Its last moment so far.
	// Most calls' ends need no moment. The edge from `end` has this label, IN_HOST if they have
	// one.
	uint32_t open_label;
	int64_t open_until;
	uint32_t last_copy; // The work of its last call, if that was one copy on a queue; plus 1.
	int64_t launch_ns; // What its last launch took that was not held up.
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
	struct scope *scopes;
	index_list events; // The moment of each.
	uint32_t *nodes; // The latest end of each graph node.
	struct intern event_keys;
	uint32_t *ends; // Each operation's last moment, once it is added.
	index_list by_end; // The operations on queues.
	index_list orphans; // By start.
	size_t next_orphan, queued;
	index_list gates; // What the current call's own work waits for.
	bool gate_unknown;
	index_list after_hashing; // Moments whose one edge is only hashing.
	bool hashed; // Some edge has lost the time of hashing.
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

/** The same moment again, which may have had to wait for `other` too. That may be 0. */
uint32_t perhaps_after(struct builder *builder, uint32_t moment, uint32_t other);

/** How many operations on queues are over by then. */
size_t count_ended(const struct builder *builder, int64_t time);

/** The end of the process's last operation to end after `from` and by `until`, or 0. */
uint32_t last_to_end(const struct builder *builder, uint32_t scope, int64_t from, int64_t until);

/** The same, if it ended so shortly before `until` that it explains the delay since `from`. */
uint32_t cause_of_delay(const struct builder *builder, uint32_t scope, int64_t from, int64_t until);

/** A kernel that was running on its device when `op` started, and the first to end; or NONE. */
uint32_t running_kernel(const struct builder *builder, const struct gpu_op *op);

#endif
