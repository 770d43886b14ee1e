/* A report's tables come from running lever's other commands, so they cannot differ from theirs. */
#ifndef LEVER_REPORT_COMMANDS_ASK_H
#define LEVER_REPORT_COMMANDS_ASK_H

#include "report/commands/inputs.h"
#include "report/report.h"

struct report_job {
	const struct arguments *arguments;
	struct report_inputs inputs;
	struct report report;
	size_t max_slices, max_bytes; // Of a timeline.
	bool may_have_gpu, may_have_ticks; // Known once the traces have been added.
};

struct question {
	const struct command *command;
	const char *options[3]; // Words for it, beyond the user's options that it shares.
	size_t top; // Unless the user gave --top. 0 leaves it to the command.
	const char *baseline; // An operand before `paths`, or NULL.
	const struct strings *paths;
};

/** Add the tables that the section lacks, and the headline and warnings. */
struct error *report_ask(struct report_job *job, struct report_section *section,
			 const struct question *question);

/** The command line, as it would be typed. To be freed. */
char *report_spell(const struct report_job *job, const struct question *question);

/** A section that is about these inputs. `baseline` may be NULL. */
struct report_section *report_begin(struct report_job *job, enum section_kind kind,
				    const struct strings *paths, const char *baseline);

// Each adds the sections for one kind of input.
struct error *report_add_traces(struct report_job *job);
struct error *report_add_gpu(struct report_job *job);
struct error *report_add_kernels(struct report_job *job);
struct error *report_add_builds(struct report_job *job);

#endif
