/* What should be fixed first? Chooses the findings for the report's first screen. */
#ifndef LEVER_REPORT_ANSWERS_H
#define LEVER_REPORT_ANSWERS_H

#include "report/report.h"

/** Fill `report->answers`, once the sections are complete and in order. */
void report_choose_answers(struct report *report);

/** Fill an empty table with them, as the page's script reads them. */
void report_tabulate_answers(const struct report *report, struct table *table);

#endif
