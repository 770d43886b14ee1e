/* What threads wait on is named by its symbol, or else by where it was first used. */
#ifndef LEVER_PROFILE_OBJECT_NAMES_H
#define LEVER_PROFILE_OBJECT_NAMES_H

#include "profile/code_index.h"

/**
 * The variable that an address of a module, as linked, is part of; to be freed. NULL if there is
 * none.
 */
char *name_by_symbol(struct code_index *code, uint32_t module, uint64_t address,
		     uint64_t *ret_offset);

/** Of these places, innermost first, the innermost in the program's own code; or failing that, any.
 */
uint32_t find_own_place(const struct code_index *code, const uint32_t *places, size_t depth);

/** Such as "lock at queue.c:12", with `ending` after the noun. To be freed. */
char *name_by_use(const struct code_index *code, const char *noun, const char *ending,
		  uint32_t own_place);

#endif
