#include "cli/answer.h"
#include "cli/record.h"
#include "cli/shared/flags.h"
#include "cli/shared/print.h"
#include "gpu/commands/record.h"

static struct error *run(const struct arguments *arguments, int *status)
{
	struct recorded recorded = { 0 };
	struct error *err = record_command(
		arguments, (struct profile_options){ .samples = true, .waits = true }, status,
		&recorded);
	return recorded.path ? answer_print(recorded.path) : err;
}

const struct command command_profile = {
	.name = "profile",
	.operands = "-- COMMAND [ARGUMENT]...",
	.summary = "Run any program, and show where it works, where it waits, and for whom",
	.details = "It needs no root, no edits and no frame pointers. Samples, waits and the\n"
		   "program's zones go into one trace, for the other commands. The answer is on\n"
		   "stderr, as stdout is the program's.\n",
	.flags = { record_flags, name_flags, gpu_record_flags, vulkan_record_flags },
	.min_operands = 1,
	.max_operands = SIZE_MAX,
	.runs_program = true,
	.run = run,
};
