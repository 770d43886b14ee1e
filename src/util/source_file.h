/* Reads the source files that a trace names, to quote them. */
#ifndef LEVER_UTIL_SOURCE_FILE_H
#define LEVER_UTIL_SOURCE_FILE_H

#include "util/memory.h"

#include <stdint.h>
#include <stdio.h>
#include <sys/stat.h>

#define SOURCE_LINE_BYTES_MAX 240

/**
 * Open `file`, or return NULL. It is looked for in `folders`, which stand for some start of its
 * path, and then from `root`; either may be NULL. Only what is named as source is opened, since a
 * trace from elsewhere could name any file.
 */
FILE *source_file_open(const struct strings *folders, const char *root, const char *file,
		       struct stat *ret);

/** Add the lines from `first` to `last`, as far as there are any. Long ones are cut short. */
void source_file_read(FILE *stream, int64_t first, int64_t last, struct strings *ret);

#endif
