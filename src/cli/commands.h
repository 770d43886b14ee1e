/* Every command that lever has. */
#ifndef LEVER_CLI_COMMANDS_H
#define LEVER_CLI_COMMANDS_H

#include "cli/shared/command.h"

extern const struct command command_help;

/** In the order that the help lists them. Ends with NULL. */
extern const struct command *const commands[];

#endif
