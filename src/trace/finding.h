/*
 * A finding is one thing to fix: what it is, where, what the fix would gain, and the evidence.
 *
 * An analysis makes its findings from its own data, and adds each to the table that has the
 * evidence. The report's first screen shows the most important, as "FIGURE MEASURE" beside the
 * sentence "LEAD SUBJECT REST":
 *
 *	table_add_finding(table, (struct finding){
 *		.tone = TONE_COST, .row = row, .weight = share,
 *		.figure = show_share(share), .measure = "of zone time",
 *		.subject = name, .rest = table_format(table, " takes %s.", show_ns(ns).text) });
 */
#ifndef LEVER_TRACE_FINDING_H
#define LEVER_TRACE_FINDING_H

#include "trace/table.h"
#include "util/units.h"

/** As a finding's `row`: the evidence is the table as a whole. */
#define FINDING_NO_ROW SIZE_MAX

/** In the order that the report shows them. */
enum finding_tone {
	TONE_WORSE, // A regression.
	TONE_GAIN, // What a fix would gain, measured or estimated.
	TONE_CAUSE, // Why time was lost.
	TONE_COST, // Only where time went.
	TONE_BETTER, // An improvement.
	TONE_NEUTRAL,
};

/** What the fix would save. An analysis fills in the measures that it has. */
struct finding_gain {
	double share, low, high; // A fraction of the whole, and the ends of its 95% interval.
	int64_t work_ns, bytes; // Whether or not the run would end sooner for it.
	bool has_wall_ns;
	int64_t wall_ns; // How much sooner the run would end.
};

/** Any of the strings may be NULL. */
struct finding {
	enum finding_tone tone;
	const char *kind; // A word for programs, such as "repeated_upload".
	const char *subject; // The name of what is to be fixed: a zone, a header, a region.
	const char *within; // What the subject is part of, such as a region's kernel.
	const char *problem, *fix; // In words, with no full stop.
	struct source_place where; // If it is left empty, that of the row.
	struct finding_gain gain;
	size_t row; // Of the table, with the evidence; or FINDING_NO_ROW.

	// For the report's first screen.
	bool minor; // It is only listed in its table, as others there matter more.
	double weight; // Roughly its share of the whole. It orders findings of one tone.
	struct shown figure; // The number to show large; it may be left empty.
	const char *measure; // What that is a number of.
	const char *lead, *rest; // The sentence, before and after the subject.
};

/** Call it once the row is filled. The table keeps copies of the strings. */
void table_add_finding(struct table *table, struct finding finding);

#endif
