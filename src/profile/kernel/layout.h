/* Tells a kernel engine where a process has its code. */
#ifndef LEVER_PROFILE_KERNEL_LAYOUT_H
#define LEVER_PROFILE_KERNEL_LAYOUT_H

#include "profile/bpf/scope_shm.h"
#include "util/memory.h"

/** A process's code, in order of address. */
struct layout {
	VECTOR(struct space_range) ranges; // At most RANGES_MAX.
	uint32_t program;
};

/** Answer a space's request, unless its slot has gone to another process since it had `key`. */
void layout_post(const struct layout *layout, struct scope_shm *scope, struct space *space,
		 uint32_t key);

#endif
