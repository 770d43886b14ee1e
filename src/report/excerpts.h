/* The source lines that a report's rows are about. */
#ifndef LEVER_REPORT_EXCERPTS_H
#define LEVER_REPORT_EXCERPTS_H

#include "report/report.h"

/**
 * Add excerpts for the first rows of each table, and for the answers. A file that is not where a
 * row says is looked for in `folders`. Only what is named as source is read, since a trace from
 * elsewhere could name any file, and the report is made to be passed on.
 */
void report_read_excerpts(struct report *report, const struct strings *folders);

/** Blank the source text that the tables themselves hold. */
void report_remove_source(struct report *report);

#endif
