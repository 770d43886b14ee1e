/* The commands of the HTML report. */
#ifndef LEVER_REPORT_COMMANDS_COMMANDS_H
#define LEVER_REPORT_COMMANDS_COMMANDS_H

#include "cli/shared/command.h"

extern const struct command command_report;

#endif
