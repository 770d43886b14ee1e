/* All that one page shows: what each analysis answered, and what stands out in it. */
#ifndef LEVER_REPORT_REPORT_H
#define LEVER_REPORT_REPORT_H

#include "report/redact.h"
#include "trace/finding.h"

/** Compressed with gzip. */
struct blob {
	VECTOR(unsigned char);
};

/** report/pack.h has the layout of each. */
struct packed_timeline {
	struct blob index, rows, args;
};

enum section_kind {
	SECTION_CHANGES,
	SECTION_CAUSAL,
	SECTION_GAINS,
	SECTION_GPU,
	SECTION_KERNEL,
	SECTION_BUILD,
	SECTION_TRACE,
	SECTION_KINDS,
};

extern const char *const section_kind_names[SECTION_KINDS];

/** The tables about one subject. */
struct report_section {
	enum section_kind kind;
	char *id; // Its kind's name, with a number from the second on.
	char *subject; // The inputs, as they were named.
	char *root; // What its relative source paths count from, or NULL.
	int64_t recorded_at; // Seconds since the epoch, or 0.
	struct result result; // The analyses add to this. Call report_end_analysis() after each.
	struct strings commands; // By table: the command line that has it, or "".
	char *headline; // That of the first analysis, or NULL.
	struct strings notes; // Those of the others, and more for people.
	struct packed_timeline timeline; // Empty if it has none.
	char *export_command; // For all of what the timeline is of, or NULL.
};

/** Some lines of a source file. */
struct report_excerpt {
	const struct report_section *section;
	char *file; // As the tables have it.
	int64_t line, first_line;
	struct strings lines;
	bool newer; // The file has changed since the recording.
};

/** A finding, with the section and the table that it is from. */
struct report_answer {
	const struct report_section *section;
	const struct table *table;
	const struct finding *finding;
};

/** Starts zeroed. */
struct report {
	char *title;
	bool without_source;
	const struct redactor *redactor; // For all that is written; or NULL.
	struct strings quoted; // The source files that it has text of, in order.
	VECTOR(struct report_section *) sections;
	VECTOR(struct report_excerpt) excerpts;
	VECTOR(struct report_answer) answers; // The first screen, in order.
};

void report_deinit(struct report *report);

/** Label the tables that an analysis just added with `command`, and keep its headline. Takes
 * `command`. */
void report_end_analysis(struct report_section *section, char *command);

/** Sort the sections by kind, and leave each with only the first of any warning that repeats. */
void report_tidy(struct report *report);

/** Take what is private out of the tables, which are also written as they are, as CSV. */
void report_redact_tables(struct report *report);

/** Choose the findings for the first screen, once the sections are complete and in order. */
void report_choose_answers(struct report *report);

/** Fill an empty table with them, as the page's script reads them. */
void report_tabulate_answers(const struct report *report, struct table *table);

/**
 * Add excerpts for the first rows of each table, and for the answers. A file that is not where a
 * row says is looked for in `folders`. Only what is named as source is read, since a trace from
 * elsewhere could name any file, and the report is made to be passed on.
 */
void report_read_excerpts(struct report *report, const struct strings *folders);

/** After that, list the files that are quoted, in excerpts or in the tables themselves. */
void report_list_quoted(struct report *report);

/** Blank the source text that the tables themselves hold. */
void report_remove_source(struct report *report);

#endif
