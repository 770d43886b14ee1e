/*
 * Which ELF file an address belongs to. It reads /proc/self/maps, because the loader's own answers
 * take its lock, which a signal handler or a forked child may never get. Needs the lock.
 */
#ifndef LEVER_RUNTIME_MODULES_H
#define LEVER_RUNTIME_MODULES_H

#include "util/nomalloc/intern.h"

#include <limits.h>

struct module {
	struct module *next;
	uintptr_t start, end; // Empty once it is unloaded.
	uintptr_t bias; // Added to addresses as linked.
	size_t build_id_size;
	char build_id[64];
	char path[PATH_MAX];
};

/** NULL if the address is in no file. */
const struct module *lvr_modules_find(uintptr_t address);

/** Forget one module that is no longer loaded, and say where it was. False if there is none. */
bool lvr_modules_take_unloaded(uintptr_t *ret_start, uintptr_t *ret_end);

#endif
