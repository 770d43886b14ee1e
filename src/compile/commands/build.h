/* The members of `lever build`, and what `lever build run` uses of the others. */
#ifndef LEVER_COMPILE_COMMANDS_BUILD_H
#define LEVER_COMPILE_COMMANDS_BUILD_H

#include "cli/shared/print.h"
#include "compile/namer.h"
#include "compile/read/folder.h"

extern const struct command command_build_run, command_build_summary, command_build_diff,
	command_build_whatif, command_build_events, command_build_tus, command_build_prepare,
	command_build_comment, command_build_matrix;

/** The root that `flag` gives, or else the one that the build noted, or else this checkout. */
char *build_root(const struct arguments *arguments, const char *flag,
		 const struct build_folder *folder);

/** A flag's path, resolved; or NULL. To be freed. */
char *build_flag_path(const struct arguments *arguments, const char *flag);

/** An error that names the first of these flags that was not given. Ends with NULL. */
struct error *build_flags_require(const struct arguments *arguments, const char *const *names);

/** Run a member on `words`, which lack its name. */
struct error *build_invoke(const struct command *command, const struct strings *words);

/** What is wrong with these options, short of reading any trace. */
struct error *build_events_check(const struct arguments *arguments);

/** For the table of a report that people read: shortens a long symbol. To be freed. */
char *build_shorten(const char *text, size_t width);

#endif
