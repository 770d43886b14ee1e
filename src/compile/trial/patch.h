/* Edits as they change files: the new text, and a patch. */
#ifndef LEVER_COMPILE_TRIAL_PATCH_H
#define LEVER_COMPILE_TRIAL_PATCH_H

#include "compile/advice/edits.h"

/** Whether the edit removes an include from this file, or adds one. */
bool patch_touches(const struct whatif_edit *edit, uint32_t file);

/** A file once the edit is made. Its lines keep their numbers, for messages. To be freed. */
char *patch_edited_text(const struct build_whatif *whatif, const struct whatif_edit *edit,
			uint32_t file);

/**
 * For `git apply` or `patch -p1` in the root: the includes of `removal`, and `cmake_lines` at the
 * end of the top CMakeLists.txt. To be freed; NULL if no file changes.
 */
char *patch_write(const struct build_whatif *whatif, const struct whatif_edit *removal,
		  const struct strings *cmake_lines);

#endif
