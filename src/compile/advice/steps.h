/* Edits as text: the steps for a person to follow. */
#ifndef LEVER_COMPILE_ADVICE_STEPS_H
#define LEVER_COMPILE_ADVICE_STEPS_H

#include "compile/advice/edits.h"

/** Add a line for each step. */
void whatif_describe(const struct build_whatif *whatif, const struct whatif_edit *edit,
		     struct strings *ret);

/** Add the lines that make the edit at the end of the top CMakeLists.txt. False if none do. */
bool whatif_cmake_lines(const struct build_whatif *whatif, const struct whatif_edit *edit,
			struct strings *ret);

/** As one of the project's files includes a header, with its <> or "". To be freed. */
char *whatif_spell(const struct build_whatif *whatif, uint32_t header);

/** The way from a folder to a file. To be freed. */
char *whatif_path_from(const char *folder, const char *path);

/** Add a file's lines, as they are and with their endings. One that cannot be read has none. */
void whatif_read_lines(const char *path, struct strings *ret);

#endif
