/* What lever must know of a CMake configure preset. CMake has no command that tells. */
#ifndef LEVER_COMPILE_RUN_PRESET_H
#define LEVER_COMPILE_RUN_PRESET_H

#include "util/error.h"
#include "util/memory.h"

/** Starts zeroed. */
struct build_preset {
	char *build_dir; // Resolved; NULL if it names none.
	char *project_include; // Its CMAKE_PROJECT_INCLUDE, or NULL.
	struct strings outputs; // Its variables that put programs and libraries at absolute paths.
	struct strings names, values; // Of its environment.
};

void build_preset_deinit(struct build_preset *preset);

/** From CMakePresets.json and CMakeUserPresets.json in `source`, and the files that they include.
 */
struct error *build_preset_read(const char *source, const char *name, struct build_preset *ret);

#endif
