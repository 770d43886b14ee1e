/*
 * Reads the activity in a .lever file. Opening reads the names and the stacks; a cursor then holds
 * only the attachments whose times overlap.
 */
#ifndef LEVER_TRACE_ACTIVITY_READER_H
#define LEVER_TRACE_ACTIVITY_READER_H

#include "format/reader.h"
#include "trace/activity/sources.h"

/** It starts zeroed. */
struct activity_reader {
	struct reader *file;
	struct activity_mix mix;
	VECTOR(struct activity_block) blocks;
	struct map strings, functions, stacks, tracks; // From the file's numbers to the catalog's.
	uint32_t threads, processes;
};

/**
 * Add the names to the file's catalog, where a thread that has zones too keeps its track. What
 * cannot be read is counted in the file's losses. Returns NULL if no activity was recorded.
 */
struct activity_source *activity_reader_open(struct activity_reader *reader, struct reader *file);
void activity_reader_deinit(struct activity_reader *reader);

#endif
