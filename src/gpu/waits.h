/*
 * What waited for what, on the host and the device, as a graph whose longest path is the run. Its
 * nodes are moments, such as the start or end of a call. docs/gpu.md gives the rules.
 */
#ifndef LEVER_GPU_WAITS_H
#define LEVER_GPU_WAITS_H

#include "gpu/work.h"
#include "graph/graph.h"

/*
 * An edge's label is the number of an operation, if it is that and some delay before it; or comes
 * from one of the functions below; or is one of these.
 */
#define IN_API GRAPH_NONE
#define IN_HOST (GRAPH_NONE - 1)
#define IN_UNKNOWN (GRAPH_NONE - 2) // A wait for something that the trace has no times of.
#define PERHAPS (GRAPH_NONE - 3) // The trace does not say whether this wait is real.

/** The whole of a call, and the host's time after it. */
static inline uint32_t label_of_call(const struct gpu_work *work, uint32_t call)
{
	return (uint32_t)work->ops.count + call;
}

/** The rest of a call from the end of this operation of it, and the host's time after that. */
static inline uint32_t label_after_op(const struct gpu_work *work, uint32_t op)
{
	return (uint32_t)(work->ops.count + work->calls.count) + op;
}

/** A call, or a loop of calls that poll, by the moments at which it meets the device. */
struct gpu_host_call {
	int64_t end;
	uint32_t thread;
	uint32_t called, goes_on; // They are the same if it waited for nothing.
};

struct gpu_waits {
	struct graph graph; // Its times are as they would have been without lever's hashing.
	int64_t recorded_ns; // From its first moment to its last, with the hashing.
	bool runs_threads_at_once; // The graph lacks their waits for each other.
	bool has_doubts; // Some edge is PERHAPS.
	bool is_as_recorded;
	VECTOR(struct gpu_host_call) calls; // Only if it is as recorded.
};

/**
 * Call graph_deinit() on its graph when done. An allocation or a free that had to wait for earlier
 * work is shortened, in `work`, to what came after that wait. It uses up `work->waits`, and so is
 * for once only.
 */
void gpu_waits_init(struct gpu_waits *waits, struct gpu_work *work);

/** For a replay of the host's threads. It keeps lever's hashing, and has `calls`, to be freed. */
void gpu_waits_init_as_recorded(struct gpu_waits *waits, struct gpu_work *work);

#endif
