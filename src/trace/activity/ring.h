/* Under --keep-last, activity goes into a ring of attachments of one size, which are used again. */
#ifndef LEVER_TRACE_ACTIVITY_RING_H
#define LEVER_TRACE_ACTIVITY_RING_H

#include "format/file.h"
#include "util/memory.h"

/** Starts zeroed. */
struct activity_ring {
	VECTOR(struct ring_place) places;
	size_t current;
};

/** Of each block, with its header. */
size_t ring_block_size(const struct live_file *file);

/**
 * Write a sealed block of that size in the current place, over what was last put there. It holds
 * `events`, up to the time `end`. False if it could not be written.
 */
bool ring_put(struct activity_ring *ring, struct live_file *file, const struct block *block,
	      uint64_t events, int64_t end);

/** The current place is full. If the next holds older events, they are counted as let go. */
void ring_advance(struct activity_ring *ring, struct live_file *file);

#endif
