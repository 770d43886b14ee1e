/* A report as one HTML file, which needs nothing else. web/types.d.ts describes its data. */
#ifndef LEVER_EXPORT_REPORT_PAGE_H
#define LEVER_EXPORT_REPORT_PAGE_H

#include "model/report/report.h"
#include "wire/out.h"

void report_write(struct out *out, const struct report *report);

#endif
