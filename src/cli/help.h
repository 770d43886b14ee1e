#ifndef LEVER_CLI_HELP_H
#define LEVER_CLI_HELP_H

#include "cli/shared/command.h"

#include <stdio.h>

/** Something to read about that is no command. Lines that start with a space are shown as typed. */
struct topic {
	const char *name;
	const char *summary;
	const char *text;
};

/** Ends with a blank one. */
extern const struct topic topics[];

void help_overview(FILE *to);
void help_group(const struct command *group, FILE *to);
void help_command(const struct command *command);

/** Run `__man`, which the build calls, or `__complete`, which bash does. False for anything else.
 */
bool help_internal(int argc, char **argv);

#endif
