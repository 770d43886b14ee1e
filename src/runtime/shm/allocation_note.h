/* What the agent of `--allocations` tells the tool, as the values of a note in the wait log. */
#ifndef LEVER_RUNTIME_SHM_ALLOCATION_NOTE_H
#define LEVER_RUNTIME_SHM_ALLOCATION_NOTE_H

#include <stdint.h>

enum allocation_op {
	NOTE_ALLOCATED,
	NOTE_FREED, // Only for a block that had a note.
	NOTE_MAPPED,
	NOTE_UNMAPPED, // Any range, which may be part of a mapping, or of none.
	NOTE_REMAPPED, // `size` bytes now at `address` take the place of a mapping at `other`.
	NOTE_OWN_MALLOC, // The program has a malloc of its own, which hides the agent's.
};

struct allocation_note {
	uint64_t op; // enum allocation_op
	uint64_t address, size;
	// For NOTE_ALLOCATED, how much weight the block stands for, or 0 if it is only for itself.
	uint64_t other;
};

/** Blocks are sampled by this, which is their size unless they are tiny. */
static inline uint64_t allocation_weight(uint64_t size)
{
	return size < 16 ? 16 : size;
}

#endif
