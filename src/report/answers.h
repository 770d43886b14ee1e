/* What should be fixed first? The few rows of a report that matter most, put into sentences. */
#ifndef LEVER_REPORT_ANSWERS_H
#define LEVER_REPORT_ANSWERS_H

#include "report/report.h"
#include "report/row.h"

/** Fill `report->answers`. Every figure in it is a cell of the row that it points to. */
void answers_tabulate(struct report *report);

// The rest is for the files that know each kind of section.

/** In the order that they are shown. */
enum answer_tone {
	TONE_WORSE, // A regression.
	TONE_GAIN, // What a fix would gain, measured or estimated.
	TONE_CAUSE, // Why time was lost.
	TONE_COST, // Only where time went.
	TONE_BETTER,
	TONE_NEUTRAL,
};

/** The sentence is `lead`, `subject` and `rest`. The strings that are not const are taken. */
struct answer {
	enum answer_tone tone;
	double weight; // Of the whole, roughly; it orders those of one tone.
	struct row row; // The evidence. Its index may be past the end, for the whole table.
	char *figure;
	const char *measure; // What the figure is of.
	char *lead;
	const char *subject;
	char *rest;

	const struct report_section *section;
	size_t number;
	bool chosen;
};

struct answers {
	struct answer *items;
	size_t count, capacity;
};

/** "12%", or "1.2%" where it is small. To be freed. */
char *answer_percent(double fraction);

void answers_from_trace(const struct report_section *section, struct answers *ret);
void answers_from_causal(const struct report_section *section, struct answers *ret);
void answers_from_changes(const struct report_section *section, struct answers *ret);
void answers_from_build(const struct report_section *section, struct answers *ret);
void answers_from_gpu(const struct report_section *section, struct answers *ret);
void answers_from_kernel(const struct report_section *section, struct answers *ret);

#endif
