/* The search for waste, and the findings that come of it. */
#ifndef LEVER_GPU_FINDINGS_H
#define LEVER_GPU_FINDINGS_H

#include "gpu/causes.h"
#include "gpu/replay.h"
#include "util/machine.h"

struct gpu_search {
	const struct gpu_work *work;
	const struct op_memory *memory;
	struct crew crew;
	// Once it has finished:
	struct waste *waste;
	struct causes causes; // The largest saving first.
};

/** It may run on another thread, so until it finishes, leave `work` and its catalog as they are. */
void gpu_search_start(struct gpu_search *search, const struct gpu_work *work,
		      const struct op_memory *memory);
void gpu_search_finish(struct gpu_search *search);
void gpu_search_deinit(struct gpu_search *search);

/** The table "findings": what is wasted, by kind and line, with its fix. */
void gpu_tabulate_findings(const struct gpu_replay *replay, const struct gpu_search *search,
			   size_t top, struct result *result);

#endif
