/* Telling the code that came with the system or with a compiler from the user's own. */
#ifndef LEVER_SYMBOLS_SYSTEM_CODE_H
#define LEVER_SYMBOLS_SYSTEM_CODE_H

#include <stdbool.h>

/** Whether `text` is `pattern`, in which % stands for any text. */
bool scope_matches(const char *pattern, const char *text);

bool is_system_program(const char *path);

/** These two also know a compiler's own libraries and headers, wherever it is installed. */
bool is_system_library(const char *path);
bool is_system_source(const char *path);

/** By its demangled name, for a standard library that was linked in without debug information. */
bool is_standard_function(const char *name);

/** Likewise for the C library, in a static program: its own names, and those that it reserves. */
bool is_libc_function(const char *name);

#endif
