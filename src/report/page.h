/* A report as one HTML file, which needs nothing else. web/types.d.ts describes its data. */
#ifndef LEVER_REPORT_PAGE_H
#define LEVER_REPORT_PAGE_H

#include "report/report.h"
#include "util/nomalloc/out.h"

void report_write(struct out *out, const struct report *report);

file_kind report_recognize;

#endif
