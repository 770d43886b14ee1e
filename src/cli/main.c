#include "cli/commands.h"
#include "cli/help.h"
#include "cli/shared/meter.h"
#include "cli/shared/print.h"
#include "compile/run/compiler_launcher.h"
#include "util/memory.h"

#include <errno.h>
#include <stdio.h>

static struct error *unknown_command(const struct command *group, const char *word)
{
	for (const struct command *const *each = group ? group->members : commands; *each; each++) {
		if (is_near_miss(word, command_word(*each)))
			return error_usage("unknown command '%s'; did you mean '%s'?", word,
					   (*each)->name);
	}
	return error_usage("unknown command '%s'; see 'lever help%s%s'", word, group ? " " : "",
			   group ? group->name : "");
}

static bool asks_help(const char *word)
{
	return strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static struct error *dispatch(int argc, char **argv, int *status)
{
	if (argc < 2) {
		help_overview(stderr);
		*status = EXIT_USAGE;
		return NULL;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("lever " LEVER_VERSION);
		return NULL;
	}
	if (help_internal(argc - 1, argv + 1))
		return NULL;

	const struct command *command =
		asks_help(argv[1]) ? &command_help : command_find(commands, argv[1]);
	if (!command)
		return unknown_command(NULL, argv[1]);
	if (command->members) {
		const struct command *group = command;
		if (argc < 3 || asks_help(argv[2])) {
			help_group(group, argc < 3 ? stderr : stdout);
			*status = argc < 3 ? EXIT_USAGE : EXIT_DONE;
			return NULL;
		}
		argc--, argv++;
		command = command_find(group->members, argv[1]);
		if (!command)
			return unknown_command(group, argv[1]);
	}

	CLEANUP(arguments_deinit) struct arguments arguments;
	bool help = false;
	struct error *err = arguments_parse(&arguments, command, argc - 1, argv + 1, &help);
	if (help)
		help_command(command);
	return err || help ? err : command->run(&arguments, status);
}

int main(int argc, char **argv)
{
	int status = EXIT_DONE;
	struct error *err = argc > 2 && strcmp(argv[1], BUILD_LAUNCH_WORD) == 0 ?
				    build_run_compiler(argv + 2, &status) :
				    dispatch(argc, argv, &status);
	meter_stop();
	if (!err && fflush(stdout) != 0)
		err = error_failed("cannot write to stdout: %s", strerror(errno));
	if (err) {
		say("%s", err->message);
		if (status == EXIT_DONE)
			status = err->kind == ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
		error_destroy(err);
	}
	return status;
}
