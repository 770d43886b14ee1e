/* What `lever report` was given, sorted by kind. */
#ifndef LEVER_REPORT_COMMANDS_INPUTS_H
#define LEVER_REPORT_COMMANDS_INPUTS_H

#include "cli/shared/command.h"
#include "report/kind.h"

/** Starts zeroed. */
struct report_inputs {
	struct strings paths[INPUT_KINDS];
	char *baseline; // Or NULL.
	enum input_kind compared; // What that is a baseline for.

	// Several commands read each input, so what came through a pipe is kept in a nameless file.
	VECTOR(struct spooled {
		int fd;
		char *path;
		const char *name;
	}) spools;
};

struct error *report_inputs_read(struct report_inputs *inputs, const struct arguments *arguments);
void report_inputs_deinit(struct report_inputs *inputs);

/** `text`, with the user's name for each pipe in place of its copy's. To be freed. */
char *report_inputs_rename(const struct report_inputs *inputs, const char *text);

#endif
