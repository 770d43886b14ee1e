/* What the run would gain if some operations were shorter. docs/gpu.md gives the method. */
#ifndef LEVER_GPU_REPLAY_H
#define LEVER_GPU_REPLAY_H

#include "gpu/waits.h"

struct gpu_replay {
	const struct gpu_work *work;
	struct gpu_waits waits;
};

/** From the first call to the end of the last call or operation. */
static inline int64_t gpu_replay_span(const struct gpu_replay *replay)
{
	return VECTOR_LAST(&replay->waits.graph.times) - replay->waits.graph.times.items[0];
}

#define GAIN_UNKNOWN (-1)

/**
 * How much sooner the run would end if each operation took `less_ns` less.
 * GAIN_UNKNOWN if that depends on a wait whose cause is not known.
 */
int64_t gpu_replay_gain(const struct gpu_replay *replay, const int64_t *less_ns);

/** The tables "critical_path" and "what_if". Returns a sentence on what limits the run, to be
 * freed. */
char *gpu_tabulate_replay(const struct gpu_replay *replay, size_t top, struct result *result);

#endif
