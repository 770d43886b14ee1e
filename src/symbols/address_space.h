/* Which file's code a process has at each address. */
#ifndef LEVER_SYMBOLS_ADDRESS_SPACE_H
#define LEVER_SYMBOLS_ADDRESS_SPACE_H

#include "util/memory.h"

#include <stdint.h>

struct code_range {
	uint64_t start, end;
	uint64_t origin; // What its user counts from. It stays when a part is mapped over.
	void *file; // The user's own.
};

/** In order of address, and none overlaps another. Starts zeroed; free its items. */
struct address_space {
	VECTOR(struct code_range);
};

/** Put a range in place of whatever it overlaps. One with no file only leaves a hole. */
void address_space_map(struct address_space *space, struct code_range range);

/** NULL if nothing is there. */
const struct code_range *address_space_find(const struct address_space *space, uint64_t address);

/** As a fork does. */
void address_space_copy(struct address_space *to, const struct address_space *from);

#endif
