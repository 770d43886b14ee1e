/* The names of templates and functions in compilers' traces. Each has a NUL after it. */
#ifndef LEVER_COMPILE_ANALYSIS_SYMBOL_H
#define LEVER_COMPILE_ANALYSIS_SYMBOL_H

#include "util/nomalloc/intern.h"

// These two remove what differs between checkouts, and return `symbol` itself if nothing does.

/** From nvcc's "_INTERNAL_55e26110_...". */
struct str build_symbol_without_hashes(struct str symbol, struct buffer *scratch);

/** From clang's "(lambda at /src/a.cpp:12:3)": the root, and unless `keep_lines` the numbers. */
struct str build_symbol_without_places(struct str symbol, const char *root, bool keep_lines,
				       struct buffer *scratch);

/** The template that this is an instance of, as "std::vector::push_back". */
struct str build_symbol_family(struct str symbol, struct buffer *scratch);

/** Its outermost namespace or class, mangled or not: a part of `symbol`, "std" or "". */
struct str build_symbol_scope(struct str symbol);

/** Demangled, and without the short name that nvcc puts first. To be freed. */
char *build_symbol_show(struct str symbol);

/** For a table that people read: cut down to `width` columns, if it is wider. To be freed. */
char *build_symbol_shorten(const char *text, size_t width);

#endif
