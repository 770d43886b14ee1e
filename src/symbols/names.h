/* Functions and lines as people name them. */
#ifndef LEVER_SYMBOLS_NAMES_H
#define LEVER_SYMBOLS_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/** A symbol, demangled and without the suffixes of the copies that gcc makes. To be freed. */
char *symbol_plain_name(const char *symbol);

/** `wanted` may leave out the parameters, the template's arguments and the namespaces. */
bool function_is_named(const char *name, const char *wanted);

/** libc has a copy of memset and the like for each kind of processor. */
bool function_is_variant(const char *name, const char *wanted);

/** Whether `path` is `suffix`, or ends in it after a slash. */
bool path_ends_with(const char *path, const char *suffix);

/** The file of FILE:LINE, to be freed; or NULL if that is not what `text` is. */
char *source_line_parse(const char *text, uint32_t *ret_line);

#endif
