/* An input's text, a line at a time. Lines may end in LF, CR LF or CR. */
#ifndef LEVER_UTIL_LINES_H
#define LEVER_UTIL_LINES_H

#include "util/input.h"
#include "util/nomalloc/intern.h"

/** Starts zeroed but for the first two. */
struct line_reader {
	struct input *input;
	size_t line_max; // A line of more bytes is the input's error.
	uint64_t number; // Of the last line, from 1.
	bool is_whole; // It had an ending.

	struct buffer text;
	size_t start;
	bool after_return;
};

void line_reader_deinit(struct line_reader *reader);

/**
 * The next line, without byte order marks or white space at its end; or NULL. A NUL follows it,
 * and it may be changed. It lasts until the next call.
 */
char *line_reader_next(struct line_reader *reader, size_t *ret_size);

/** The same for text in memory, which is left as it is. False if no more is left. */
bool lines_split(struct str *rest, struct str *ret);

#endif
