/* Ranges of addresses that do not overlap, each with a number. */
#ifndef LEVER_GPU_RANGES_H
#define LEVER_GPU_RANGES_H

#include <stdint.h>

struct range {
	uint64_t start, end;
	uint32_t value;
};

/** Starts zeroed. */
struct ranges {
	void *tree;
};

/** At least one byte, and cut off at the end of the address space. */
struct range range_of(uint64_t start, int64_t size, uint32_t value);

/** It takes the place of any that it overlaps. */
void ranges_add(struct ranges *ranges, struct range range);

/** Any one that overlaps `range`, or NULL. It lasts until it is removed. */
const struct range *ranges_find(const struct ranges *ranges, struct range range);
void ranges_remove(struct ranges *ranges, const struct range *found);

void ranges_clear(struct ranges *ranges);

#endif
