/* The commands that read zones. */
#ifndef LEVER_ZONES_COMMANDS_COMMANDS_H
#define LEVER_ZONES_COMMANDS_COMMANDS_H

#include "cli/shared/command.h"

extern const struct command command_summary, command_diff, command_sql, command_export;

#endif
