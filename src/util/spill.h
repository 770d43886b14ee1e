/*
 * Bytes that are written once and seldom read back. All but the last megabyte wait in a temporary
 * file, so that memory does not grow with them. Where none can be written, they stay in memory.
 */
#ifndef LEVER_UTIL_SPILL_H
#define LEVER_UTIL_SPILL_H

#include "util/memory.h"

#include <stdint.h>
#include <stdio.h>

/** Starts zeroed. Not for use by two threads at once. */
struct spill {
	VECTOR(char) held;
	uint64_t written; // To the file.
	FILE *file;
	bool refused; // The file takes no more.
};

void spill_deinit(struct spill *spill);

/** Returns where they are. */
uint64_t spill_append(struct spill *spill, const void *data, size_t size);

/** The bytes must have come from one call of spill_append(). */
void spill_read(const struct spill *spill, uint64_t offset, void *to, size_t size);

#endif
