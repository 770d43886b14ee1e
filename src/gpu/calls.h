/* The host's side of the graph of waits: what a call waits for, and what it makes wait. */
#ifndef LEVER_GPU_CALLS_H
#define LEVER_GPU_CALLS_H

#include "gpu/builder.h"

/** Add a call, which begins at the moment `called`, and its work; and move its thread's end on. */
void calls_add(struct builder *builder, const struct gpu_call *call, uint32_t label,
	       uint32_t called);

#endif
