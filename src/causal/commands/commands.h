/* The commands of causal profiling. */
#ifndef LEVER_CAUSAL_COMMANDS_COMMANDS_H
#define LEVER_CAUSAL_COMMANDS_COMMANDS_H

#include "cli/shared/command.h"

extern const struct command command_causal;

#endif
