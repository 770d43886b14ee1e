#include "cli/commands.h"

// Each feature defines its own, in its folder commands/.
extern const struct command command_profile, command_record, command_summary, command_whatif,
	command_diff, command_compare, command_sql, command_export, command_report, command_causal,
	command_build, command_gpu, command_kernel, command_doctor;

const struct command *const commands[] = {
	&command_profile, &command_record, &command_summary, &command_whatif,
	&command_compare, &command_diff,   &command_sql,     &command_export,
	&command_report,  &command_causal, &command_build,   &command_gpu,
	&command_kernel,  &command_doctor, &command_help,    NULL,
};
