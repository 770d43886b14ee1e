#include "cli/command.h"

static const struct command *const members[] = { NULL };

const struct command command_causal = {
	.name = "causal",
	.members = members,
	.summary = "Measure what speeding code up would gain",
};
