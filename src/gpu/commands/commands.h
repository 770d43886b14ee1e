/* The commands that read device work. */
#ifndef LEVER_GPU_COMMANDS_COMMANDS_H
#define LEVER_GPU_COMMANDS_COMMANDS_H

#include "cli/shared/command.h"

extern const struct command command_gpu, command_kernel;

#endif
