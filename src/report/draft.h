/* A report while it is being made: the user's options, the opened inputs, and the sections so far.
 */
#ifndef LEVER_REPORT_DRAFT_H
#define LEVER_REPORT_DRAFT_H

#include "compile/advice/study.h"
#include "report/inputs.h"
#include "report/report.h"
#include "report/sideline.h"

/** An option as the user typed it, to repeat in the command lines that the page shows. */
struct typed_option {
	const char *name; // Without its dashes.
	const char *value; // NULL if it takes none.
};

struct report_draft {
	bool has_top;
	size_t top; // The most rows of a table, if the user gave that; 0 is all.
	double threshold; // For comparisons; NaN for the default.
	size_t max_slices, max_bytes; // Of a timeline.
	const struct strings *source_folders; // Where the user says that the source is; or NULL.
	struct build_study_options build;
	VECTOR(struct typed_option) typed;

	struct report_inputs inputs;
	struct redactor redactor; // The report's, unless it has none.
	struct report report;
};

void draft_deinit(struct report_draft *draft);

/** Run the analyses that the inputs call for, and add their sections. */
struct error *draft_add_sections(struct report_draft *draft);

// The rest is for the files that add one kind of section each.

struct error *draft_add_traces(struct report_draft *draft);
struct error *draft_add_builds(struct report_draft *draft);

/** What a replay leaves for the timeline. Starts zeroed. */
struct replayed {
	const struct trace *trace; // NULL if none was replayed.
	struct result spans; // Has the table "path_spans".
};

/** If a profile cannot be replayed, `warnings` gets why. */
void draft_add_gains(struct report_draft *draft, struct result *warnings, struct replayed *ret);

struct error *draft_start_timeline(struct report_draft *draft, const struct replayed *replayed,
				   struct sideline *ret);
/** Wait for it, and give it to the section, with its warnings. */
struct error *draft_finish_timeline(struct sideline *sideline, struct report_section *section);

/** A section about these inputs. `baseline` names what they are compared with, or is NULL. */
struct report_section *draft_begin(struct report_draft *draft, enum section_kind kind,
				   const struct report_input *inputs, size_t count,
				   const char *baseline);

/** How many rows to keep of a table that `usual` suits. */
static inline size_t draft_top(const struct report_draft *draft, size_t usual)
{
	return draft->has_top ? draft->top : usual;
}

/** A command line for the page to show, with which the user can get a table in a terminal. */
struct command_line {
	const char *start; // After "lever", and fit for a shell.
	size_t top; // For --top, unless the user gave that. 0 leaves it out.
	const char *shared[6]; // The report's options that the command has too. Ends with NULL.
	const char *baseline; // An operand before the inputs, or NULL.
};

/** To be freed. It is empty if an input was a pipe, which no command can read again. */
char *draft_spell(const struct report_draft *draft, const struct command_line *line,
		  const struct report_input *inputs, size_t count);

#endif
