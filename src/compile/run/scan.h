/* Runs a compile's preprocessor again, for the includes that no trace has. */
#ifndef LEVER_COMPILE_RUN_SCAN_H
#define LEVER_COMPILE_RUN_SCAN_H

#include "compile/unit.h"

/** `ret` starts zeroed. If `keep_at` is not NULL, the preprocessed source is written there. */
struct error *build_scan(const struct build_unit *unit, const char *keep_at,
			 struct build_includes *ret);

/** From what `cc -E -dI` printed, which loses its #include lines. Returns its new size. */
size_t build_scan_text(char *text, size_t size, const struct build_unit *unit,
		       struct build_includes *ret);

#endif
