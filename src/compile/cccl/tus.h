/* The CSV of how large each translation unit is after preprocessing. */
#ifndef LEVER_COMPILE_CCCL_TUS_H
#define LEVER_COMPILE_CCCL_TUS_H

#include "util/error.h"
#include "util/memory.h"

#include <stdint.h>

struct build_tu_row {
	char *input; // What the source stands for.
	uint64_t lines;
	char *source, *preprocessed;
};

/** Owns its rows' strings. Starts zeroed. */
struct build_tu_rows {
	struct build_tu_row *items;
	size_t count, capacity;
};

void build_tu_rows_deinit(struct build_tu_rows *rows);
struct error *build_tu_rows_write(const struct build_tu_rows *rows, const char *path);

#endif
