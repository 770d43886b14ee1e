#include "cli/command.h"
const struct command command_diff = { .name = "diff", .operands = "", .summary = "" };
