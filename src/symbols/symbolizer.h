/* Addresses in ELF files to function names and source lines. Each file is loaded once. */
#ifndef LEVER_SYMBOLS_SYMBOLIZER_H
#define LEVER_SYMBOLS_SYMBOLIZER_H

#include "format/reader.h"
#include "util/memory.h"

struct symbolizer {
	struct resolver resolver; // For a trace's reader.
	time_t built_before; // A file without a build id is trusted only if it is no newer.
	struct intern keys; // Build id and path, in the order of `modules`.
	VECTOR(struct symbol_module) modules;
	char *name, *file; // What was last returned.
};

/** It changes the environment, so call it before starting threads. */
void symbolizer_init(struct symbolizer *symbolizer, time_t built_before);
void symbolizer_deinit(struct symbolizer *symbolizer);

/**
 * The demangled name of the function at an address as linked, valid until the next call. NULL if
 * the file is gone, is not the build that was recorded, or has no symbol there.
 */
const char *symbolizer_name(struct symbolizer *symbolizer, const struct site_block *function);

#endif
