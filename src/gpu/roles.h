/* What the events of a site stand for, by its category and name. */
#ifndef LEVER_GPU_ROLES_H
#define LEVER_GPU_ROLES_H

#include "gpu/work.h"

enum role {
	ROLE_UNKNOWN,
	ROLE_ZONE,
	ROLE_CALL,
	ROLE_OP,
	ROLE_IGNORED,
	// These describe something else, and may be marks or zones.
	ROLE_COPY,
	ROLE_FILTERED,
	ROLE_WAIT,
	ROLE_EVENT,
	ROLE_PYTORCH_WAIT,
	ROLE_QUEUE,
	ROLE_GRAPH_EDGE,
	ROLE_ARRAY,
	ROLE_GIVEN_OUT,
	ROLE_LIMITS,
};

/** The flags are those of struct gpu_call and struct gpu_op. */
struct site_role {
	uint8_t role, kind, blocking;
	bool is_directive, is_openmp, maps_data, exposes_memory;
	bool polls, may_wait, waits_for_event, never_stages;
	bool collective, is_mpi;
};

struct site_role gpu_classify(const char *category, const char *name);

/** The size of an element of one of PyTorch's types, or 0. */
int64_t gpu_element_bytes(struct str type);

#endif
