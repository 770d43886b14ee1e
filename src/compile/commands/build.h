/* The members of `lever build`, and what `lever build run` uses of the others. */
#ifndef LEVER_COMPILE_COMMANDS_BUILD_H
#define LEVER_COMPILE_COMMANDS_BUILD_H

#include "cli/shared/print.h"
#include "compile/advice/study.h"

extern const struct command command_build_run, command_build_summary, command_build_diff,
	command_build_whatif, command_build_events, command_build_tus, command_build_prepare,
	command_build_comment, command_build_matrix;

/** A flag's path, resolved; or NULL. To be freed. */
char *build_flag_path(const struct arguments *arguments, const char *flag);

/** An error that names the first of these flags that was not given. Ends with NULL. */
struct error *build_flags_require(const struct arguments *arguments, const char *const *names);

/** --repo-root, --ninja-log, --ninja-file and --run-compilers. */
extern const struct flag build_study_flags[];
struct build_study_options build_study_flags_read(const struct arguments *arguments);

struct error *build_batch_run_with_meter(struct build_batch *batch, struct result *result);

/** What is wrong with the options of `lever build events`, short of reading any trace. */
struct error *build_events_check(const struct arguments *arguments);

/** Write its reports. The error is an ERROR_NO_MATCH if the one filter matched no event. */
struct error *build_events_report(const struct arguments *arguments);

/** The work of `lever build prepare`. `named_root` may be NULL, and `max_detail` 0. */
struct error *build_prepare(const char *input, const char *output, const char *named_root,
			    size_t max_detail);

#endif
