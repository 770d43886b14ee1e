/* All that one page shows: what each analysis answered, and what stands out in it. */
#ifndef LEVER_REPORT_REPORT_H
#define LEVER_REPORT_REPORT_H

#include "trace/finding.h"

/** Compressed with gzip. */
struct blob {
	unsigned char *items;
	size_t count, capacity;
};

/** report/pack.h has the layout of each. */
struct packed_timeline {
	struct blob index, rows, args;
};

enum section_kind {
	SECTION_CHANGES,
	SECTION_CAUSAL,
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
	bool sampled; // Its zones are made of samples, and are no calls.
	struct result result; // The analyses add to this. Call report_end_analysis() after each.
	struct strings commands; // By table: the command line that prints it, or "".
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
	VECTOR(struct report_section *) sections;
	VECTOR(struct report_excerpt) excerpts;
	VECTOR(struct report_answer) answers; // The first screen, in order.
};

void report_deinit(struct report *report);

struct report_section *report_add_section(struct report *report, enum section_kind kind,
					  const char *subject);

/** Label the tables that an analysis just added with `command`, and keep its headline. Takes
 * `command`. */
void report_end_analysis(struct report_section *section, char *command);

/** Sort the sections by kind, and leave each with only the first of any warning that repeats. */
void report_tidy(struct report *report);

#endif
