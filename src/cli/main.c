#include "base/memory.h"
#include "cli/help.h"
#include "cli/meter.h"
#include "cli/print.h"

#include <errno.h>
#include <stdio.h>

static struct error *unknown_command(const char *name)
{
	for (const struct command *const *command = commands; *command; command++) {
		if (is_near_miss(name, (*command)->name))
			return error_usage("unknown command '%s'; did you mean '%s'?", name,
					   (*command)->name);
	}
	return error_usage("unknown command '%s'; see 'lever help'", name);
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

	bool asks_help = strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0;
	const struct command *command = asks_help ? &command_help : command_find(argv[1]);
	if (!command)
		return unknown_command(argv[1]);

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
	struct error *err = dispatch(argc, argv, &status);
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
