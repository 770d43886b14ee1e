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

/** Add the command with which build_scan() preprocesses, less its last option, which is -dI. */
void build_scan_command(const struct build_unit *unit, struct strings *ret);

/** A preprocessor's `# LINE "FILE" FLAGS`. */
struct build_marker {
	char *path; // To be freed.
	uint32_t line;
	bool enters, returns, system;
};

/** False if the line from `p` to `end` is no marker. */
bool build_marker_parse(const char *p, const char *end, struct build_marker *ret);

/** Whether an option says how far to compile, or asks for a file to be written. */
bool build_option_is_of_output(const char *word);

#endif
