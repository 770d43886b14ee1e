/* Regular expressions (PCRE2) that match anywhere in a text, which need not be valid UTF-8. */
#ifndef LEVER_UTIL_PATTERN_H
#define LEVER_UTIL_PATTERN_H

#include "util/error.h"
#include "util/memory.h"

/** Any number of alternatives. Starts zeroed. Not for use by two threads at once. */
struct patterns {
	VECTOR(struct pattern) list;
};

/** `option` names where the pattern came from, for the error. */
struct error *patterns_add(struct patterns *patterns, const char *option, const char *text);

/** The same, for the syntax of Python's `re`. */
struct error *patterns_add_python(struct patterns *patterns, const char *option, const char *text,
				  bool ignore_case);
void patterns_deinit(struct patterns *patterns);

/** Whether any matches. */
bool patterns_match(const struct patterns *patterns, const char *text, size_t size);

/** Whether all of `text` matches one of a shell's patterns, such as "*.c". They end with NULL. */
bool globs_match(const char *text, const char *const *globs);

/** What --filter and --exclude ask for. */
struct name_filter {
	struct patterns include, exclude;
};

void name_filter_deinit(struct name_filter *filter);
bool name_filter_is_set(const struct name_filter *filter);
bool name_filter_keeps(const struct name_filter *filter, const char *text, size_t size);

#endif
