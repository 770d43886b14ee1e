#include "cli/commands.h"

#include "causal/commands/commands.h"
#include "compile/commands/commands.h"
#include "gpu/commands/commands.h"
#include "report/commands/commands.h"
#include "zones/commands/commands.h"

const struct command *const commands[] = {
	&command_record, &command_summary, &command_diff,  &command_sql, &command_export,
	&command_report, &command_causal,  &command_build, &command_gpu, &command_kernel,
	&command_doctor, &command_help,	   NULL,
};
