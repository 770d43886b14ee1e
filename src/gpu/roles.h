/* What the events of a site stand for, by its category and name. */
#ifndef LEVER_GPU_ROLES_H
#define LEVER_GPU_ROLES_H

#include "gpu/work.h"

enum role {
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
	bool is_directive, is_openmp, opens_data, maps_data, exposes_memory;
	bool polls, may_wait, records_event, waits_for_event, never_stages, waits_for_all,
		launches_graph, names_waits;
	bool collective, is_mpi;
};

/** By site. Free `items` when done. */
struct site_roles {
	VECTOR(struct site_role);
	const struct catalog *catalog;
};

void gpu_classify_until(struct site_roles *roles, uint32_t site);

/** Valid until the next call. */
static inline const struct site_role *gpu_role_of(struct site_roles *roles, uint32_t site)
{
	if (site >= roles->count)
		gpu_classify_until(roles, site);
	return &roles->items[site];
}

/** The size of an element of one of PyTorch's types, or 0. */
int64_t gpu_element_bytes(struct str type);

#endif
