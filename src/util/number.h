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

/** The item of a VECTOR that has `key` in `keys`; a new one is zeroed. */
#define KEYED(vector, keys, key)                                                  \
	__extension__({                                                           \
		uint32_t id_ = intern_number(keys, STR_OF(key));                  \
		if (id_ >= (vector)->count)                                       \
			VECTOR_PUSH(vector, (__typeof__(*(vector)->items)){ 0 }); \
		&(vector)->items[id_];                                            \
	})

#endif
