/*
 * What waited for what, on the host and the device, as a graph whose longest path is the run. Its
 * nodes are moments, such as the start or end of a call. docs/gpu.md gives the rules.
 */
#ifndef LEVER_GPU_WAITS_H
#define LEVER_GPU_WAITS_H

#include "gpu/work.h"
#include "graph/graph.h"

// An edge's label is the number of the operation that took its time, or one of these.
#define IN_API GRAPH_NONE
#define IN_HOST (GRAPH_NONE - 1)
#define IN_UNKNOWN (GRAPH_NONE - 2) // A wait for something that the trace has no times of.
/** From the start of the run: a moment after such a wait may be unable to come any sooner. */
#define PINNED (GRAPH_NONE - 3)

struct gpu_waits {
	struct graph graph;
	uint64_t unknown; // How many waits have an unknown cause.
	uint64_t threads; // That gave the device work.
};

/**
 * Call graph_deinit() on its graph when done. An allocation or a free that had to wait for earlier
 * work is shortened, in `work`, to what came after that wait.
 */
void gpu_waits_init(struct gpu_waits *waits, struct gpu_work *work);

#endif
