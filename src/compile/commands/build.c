#include "compile/commands/build.h"

#include "cli/shared/meter.h"
#include "util/path.h"

char *build_flag_path(const struct arguments *arguments, const char *flag)
{
	const char *path = arguments_get(arguments, flag);
	return path ? path_resolve(path) : NULL;
}

struct error *build_flags_require(const struct arguments *arguments, const char *const *names)
{
	for (; *names; names++) {
		if (!arguments_get(arguments, *names))
			return error_usage("%s needs --%s; see 'lever help %s'",
					   arguments->command->name, *names,
					   arguments->command->name);
	}
	return NULL;
}

const struct flag build_study_flags[] = {
	{ "repo-root", 0, "DIR", "Name files relative to this (default: the build's checkout)" },
	{ "ninja-log", 0, "FILE", "Ninja's log (default: a .ninja_log in or above DIR)" },
	{ "ninja-file", 0, "FILE", "Ninja's build file (default: build.ninja beside the log)" },
	{ "run-compilers", 0, NULL,
	  "Allow the compile commands that the build's files name to be run; only for a build that you trust" },
	{ 0 },
};

struct build_study_options build_study_flags_read(const struct arguments *arguments)
{
	return (struct build_study_options){
		.root = arguments_get(arguments, "repo-root"),
		.ninja_log = arguments_get(arguments, "ninja-log"),
		.ninja_file = arguments_get(arguments, "ninja-file"),
		.run_compilers = arguments_get(arguments, "run-compilers"),
	};
}

struct error *build_batch_run_with_meter(struct build_batch *batch, struct result *result)
{
	if (cluster_is_first(batch->cluster))
		meter_start();
	struct error *err = build_batch_run(batch, result);
	meter_stop();
	return err;
}

static const struct command *const members[] = {
	&command_build_run,	&command_build_summary,
	&command_build_diff,	&command_build_whatif,
	&command_build_events,	&command_build_tus,
	&command_build_prepare, &command_build_comment,
	&command_build_matrix,	NULL,
};

const struct command command_build = {
	.name = "build",
	.members = members,
	.summary = "Show where compile time goes, what changed, and what would help",
};
