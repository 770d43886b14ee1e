/* What the run would gain if some operations were shorter. docs/gpu.md gives the method. */
#ifndef LEVER_GPU_REPLAY_H
#define LEVER_GPU_REPLAY_H

#include "gpu/waits.h"

/** What the critical path is made of: the kinds of operation, and these. */
enum { PATH_API = OP_KINDS, PATH_HOST, PATH_UNKNOWN, PATH_KINDS };

struct gpu_replay {
	const struct gpu_work *work;
	struct gpu_waits waits;
	int64_t path_ns[PATH_KINDS];
	int64_t *kernel_path_ns; // By site.
};

/** It changes `work` as gpu_waits_init() does. */
void gpu_replay_init(struct gpu_replay *replay, struct gpu_work *work);
void gpu_replay_deinit(struct gpu_replay *replay);

/** From the first call to the end of the last call or operation, without lever's hashing. */
static inline int64_t gpu_replay_span(const struct gpu_replay *replay)
{
	return VECTOR_LAST(&replay->waits.graph.times) - replay->waits.graph.times.items[0];
}

/** It is between these two. They differ if it depends on a wait whose cause is not known. */
struct gpu_gain {
	int64_t least_ns, most_ns;
	bool known; // They are close enough to give the first.
};

/** How much sooner the run would end if each operation took `less_ns()` less. */
struct gpu_gain gpu_replay_gain(const struct gpu_replay *replay,
				int64_t (*less_ns)(uint32_t op, const void *context),
				const void *context);

/** The table "critical_path". Its finding says what limits the run. */
const struct table *gpu_tabulate_path(const struct gpu_replay *replay, struct result *result);

/** The table "what_if". Its finding, if it has one, is the kernel that matters most. */
const struct table *gpu_tabulate_what_if(const struct gpu_replay *replay, size_t top,
					 struct result *result);

#endif
