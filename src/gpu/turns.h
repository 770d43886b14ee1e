/* How the host's threads take part in a run: which only poll, and which hand over to each other. */
#ifndef LEVER_GPU_TURNS_H
#define LEVER_GPU_TURNS_H

#include "gpu/work.h"

/** One call, or a loop of calls that poll. */
struct step {
	uint32_t call, last_call;
	uint32_t after_thread; // Which handed over to this step's, or NONE.
};

struct steps {
	VECTOR(struct step);
	bool runs_threads_at_once; // In some process, they do not just take turns.
};

/** In order of time. Threads that neither give the device work nor block for it are left out. */
void gpu_list_steps(const struct gpu_work *work, struct steps *ret);

#endif
