/* Which of the program's own zones each call was made in. */
#ifndef LEVER_GPU_ZONES_H
#define LEVER_GPU_ZONES_H

#include "gpu/roles.h"

/**
 * Give a region, and a place if they have none, to the calls from `first_call` on. This is a pass
 * of its own, as CUDA's calls are on a track apart from their thread's zones. Returns 0 or an errno
 * value.
 */
int gpu_find_zones(struct gpu_work *work, size_t first_call, struct site_roles *roles,
		   struct source *source);

#endif
