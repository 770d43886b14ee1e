/*
 * What waited for what, on the host and the device, as a graph whose longest path is the run.
 * docs/gpu.md gives the method and its limits.
 */
#ifndef LEVER_GPU_REPLAY_H
#define LEVER_GPU_REPLAY_H

#include "gpu/work.h"

struct replay_edge {
	int64_t ns;
	uint32_t from;
	uint32_t op; // Whose duration it is, or NONE.
	uint8_t kind; // enum op_kind, or one of those below.
};

enum { PATH_API = OP_KINDS, PATH_HOST, PATH_KINDS };

/** Moments are numbered so that edges lead forward. The first is the start and the last the end. */
struct gpu_replay {
	const struct gpu_work *work;
	VECTOR(struct replay_edge) edges; // By the moment that they lead to.
	VECTOR(size_t) first_edges; // For each moment, and one more.
	VECTOR(int64_t) times; // As they were.
};

void gpu_replay_init(struct gpu_replay *replay, const struct gpu_work *work);
void gpu_replay_deinit(struct gpu_replay *replay);

/** How much sooner the run would end if each operation took `less_ns` less. */
int64_t gpu_replay_gain(const struct gpu_replay *replay, const int64_t *less_ns);

/** The tables "critical_path" and "what_if". */
void gpu_tabulate_replay(const struct gpu_replay *replay, size_t top, struct result *result);

#endif
