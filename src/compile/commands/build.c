#include "compile/commands/build.h"

#include "export/text.h"
#include "util/path.h"

char *build_flag_path(const struct arguments *arguments, const char *flag)
{
	const char *path = arguments_get(arguments, flag);
	return path ? path_resolve(path) : NULL;
}

char *build_root(const struct arguments *arguments, const char *flag,
		 const struct build_folder *folder)
{
	char *root = build_flag_path(arguments, flag);
	return root		      ? root :
	       folder && folder->root ? format("%s", folder->root) :
					path_checkout(".");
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

struct error *build_invoke(const struct command *command, const struct strings *words)
{
	AUTO_FREE char **argv = allocate(words->count + 2, sizeof(char *));
	argv[0] = (char *)command->name;
	for (size_t i = 0; i < words->count; i++)
		argv[i + 1] = words->items[i];
	CLEANUP(arguments_deinit) struct arguments arguments;
	bool help = false;
	int status = EXIT_DONE;
	struct error *err =
		arguments_parse(&arguments, command, (int)words->count + 1, argv, &help);
	if (!err && help)
		err = error_usage("see 'lever help %s'", command->name);
	return err ? err : command->run(&arguments, &status);
}

char *build_shorten(const char *text, size_t width)
{
	AUTO_FREE char *escaped = text_escape(str_from(text), ESCAPE_ALL);
	return text_width(escaped) <= width ? format("%s", text) :
					      text_shorten(escaped, width, "..");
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
