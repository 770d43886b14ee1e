/* Interning for the tool, where running out of memory ends the process. */
#ifndef LEVER_UTIL_NUMBER_H
#define LEVER_UTIL_NUMBER_H

#include "util/memory.h"
#include "util/nomalloc/intern.h"

/** The key's id, which is new if it equals the count before. */
static inline uint32_t intern_number(struct intern *intern, struct str key)
{
	uint32_t id = lvr_intern_add(intern, key);
	must(id != INTERN_NONE);
	return id;
}

#endif
