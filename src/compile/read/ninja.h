/* Ninja's build file and its log. Read the file first, if there is one. */
#ifndef LEVER_COMPILE_READ_NINJA_H
#define LEVER_COMPILE_READ_NINJA_H

#include "compile/plan.h"
#include "trace/table.h"

/** Add the steps, what they wait for, and the commands of those that compile. */
struct error *build_ninja_read_file(const char *path, struct build_plan *plan);

/** Add the times, from a log of version 5 to 7. Lines that make no sense become a warning. */
struct error *build_ninja_read_log(const char *path, struct build_plan *plan,
				   struct result *result);

#endif
