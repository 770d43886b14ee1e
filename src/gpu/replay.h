/*
 * What waited for what, on the host and the device, as a graph whose longest path is the run.
 * docs/gpu.md gives the method and its limits.
 */
#ifndef LEVER_GPU_REPLAY_H
#define LEVER_GPU_REPLAY_H

#include "gpu/work.h"
#include "graph/graph.h"

struct gpu_replay {
	const struct gpu_work *work;
	struct graph graph; // Its nodes are moments, such as the start or end of a call.
};

/** Call graph_deinit() on its graph when done. */
void gpu_replay_init(struct gpu_replay *replay, const struct gpu_work *work);

/** From the first call to the end of the last call or operation. */
static inline int64_t gpu_replay_span(const struct gpu_replay *replay)
{
	return VECTOR_LAST(&replay->graph.times) - replay->graph.times.items[0];
}

/** How much sooner the run would end if each operation took `less_ns` less. */
int64_t gpu_replay_gain(const struct gpu_replay *replay, const int64_t *less_ns);

/** The tables "critical_path" and "what_if". */
void gpu_tabulate_replay(const struct gpu_replay *replay, size_t top, struct result *result);

#endif
