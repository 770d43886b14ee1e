/* The commands that measure builds. */
#ifndef LEVER_COMPILE_COMMANDS_COMMANDS_H
#define LEVER_COMPILE_COMMANDS_COMMANDS_H

#include "cli/shared/command.h"

extern const struct command command_build;

#endif
