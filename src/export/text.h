/* Users' text, made safe to show without making two texts look alike. */
#ifndef LEVER_EXPORT_TEXT_H
#define LEVER_EXPORT_TEXT_H

#include "util/nomalloc/intern.h"

enum escaping {
	ESCAPE_INVALID, // Only bytes that are not UTF-8, as \xNN.
	ESCAPE_CONTROLS, // Also controls, and characters that reorder text; not tabs or newlines.
	ESCAPE_ALL, // Those too, so that it stays on one line.
};

/** To be freed. A NUL is always escaped. */
char *text_escape(struct str text, enum escaping escaping);

/** How many columns escaped text takes on a terminal. */
size_t text_width(const char *text);

/** Escaped text in at most `width`, 5 or more, by leaving out what is in brackets and then its
 * middle. To be freed.
 */
char *text_shorten(const char *text, size_t width, const char *ellipsis);

#endif
