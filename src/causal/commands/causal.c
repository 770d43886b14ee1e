#include "cli/shared/command.h"

extern const struct command command_causal_run, command_causal_report;

static const struct command *const members[] = { &command_causal_run, &command_causal_report,
						 NULL };

const struct command command_causal = {
	.name = "causal",
	.members = members,
	.summary = "Measure what speeding code up would gain",
};
