/* Functions that can fail return an error, or NULL. It names the thing, the cause and what to do.
 */
#ifndef LEVER_UTIL_ERROR_H
#define LEVER_UTIL_ERROR_H

enum error_kind {
	ERROR_FAILED,
	ERROR_USAGE, // The command line is wrong.
	ERROR_NOT_A_TRACE, // Within a folder, a reason to skip the file.
	ERROR_NO_MATCH, // The input is sound, but a filter matched nothing in it.
	ERROR_BUG, // lever is at fault, and not the machine or the input.
};

struct error {
	enum error_kind kind;
	char *message;
};

struct error *error_create(enum error_kind kind, const char *pattern, ...)
	__attribute__((format(printf, 2, 3), returns_nonnull));
void error_destroy(struct error *error);

#define error_failed(...) error_create(ERROR_FAILED, __VA_ARGS__)
#define error_usage(...) error_create(ERROR_USAGE, __VA_ARGS__)

#endif
