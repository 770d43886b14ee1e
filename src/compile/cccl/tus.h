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
typedef VECTOR(struct build_tu_row) build_tu_row_list;

void build_tu_rows_deinit(build_tu_row_list *rows);
struct error *build_tu_rows_write(const build_tu_row_list *rows, const char *path);

#endif
