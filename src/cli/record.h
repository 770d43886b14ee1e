/* What `lever record` and `lever profile` share. */
#ifndef LEVER_CLI_RECORD_H
#define LEVER_CLI_RECORD_H

#include "cli/shared/command.h"
#include "profile/recording.h"

extern const struct flag record_flags[];

struct recorded {
	const char *path; // NULL unless there is a whole trace, with something in it.
	bool has_ticks; // For `lever kernel`.
};

/**
 * Run the command, or watch the processes in `wanted`, and say what was recorded. `ret` starts
 * zeroed.
 */
struct error *record_command(const struct arguments *arguments, struct profile_options wanted,
			     int64_t duration_ns, int *status, struct recorded *ret);

#endif
