/* What a build system left near a folder of traces: its log, its graph and its commands. */
#ifndef LEVER_COMPILE_READ_CONTEXT_H
#define LEVER_COMPILE_READ_CONTEXT_H

#include "compile/read/folder.h"
#include "compile/read/ninja.h"

/**
 * Fill `ret`, which stays empty if there is no log. `log` and `file` are those that the user named,
 * or NULL. A fault in one that was only found is a warning.
 */
struct error *build_plan_find(const struct build_folder *folder, const char *log, const char *file,
			      struct build_plan *ret, struct result *result);

/**
 * For a build that lever did not run: give each trace its command, from the plan or from
 * compile_commands.json. Add the compiles that left no trace: gcc's, or with `all` anyone's.
 */
void build_folder_adopt(struct build_folder *folder, const struct build_plan *plan, bool all);

#endif
