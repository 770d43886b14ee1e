/* Reads a compiler's trace through a small window, and salvages what it can of a broken one. */
#ifndef LEVER_COMPILE_READ_READER_H
#define LEVER_COMPILE_READ_READER_H

#include "compile/trace.h"
#include "import/chrome_parse.h"
#include "util/error.h"

#define BUILD_WINDOW (256u << 10)

/** Holds one trace at a time, and uses its memory again for the next. */
struct build_reader {
	struct build_trace trace;
	size_t window; // Bytes to read at once: BUILD_WINDOW, except in tests.
	struct parser parser;
	struct build_strings strings, threads;
	struct buffer text;
};

struct build_reader *build_reader_create(void);
void build_reader_destroy(struct build_reader *reader);

/** Make way for the next trace. */
void build_reader_clear(struct build_reader *reader);

/**
 * Fill the trace from a file, and finish it. Other JSON gives an ERROR_NOT_A_TRACE. If part of it
 * was lost or repaired, `*ret_warning` says so, and is to be freed.
 */
struct error *build_reader_read(struct build_reader *reader, int fd, const char *name,
				char **ret_warning);

#endif
