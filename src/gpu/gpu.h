/* The answers of `lever gpu`. All take work that is linked. */
#ifndef LEVER_GPU_GPU_H
#define LEVER_GPU_GPU_H

#include "gpu/work.h"

/** The totals, the findings and the rest. */
void gpu_tabulate(struct gpu_work *work, size_t top, struct result *result);

/** Calls in order, each followed by its work. It needs `keep_args`. */
void gpu_tabulate_timeline(const struct gpu_work *work, size_t top, struct result *result);

void gpu_compare(struct gpu_work *baseline, struct gpu_work *current, size_t top,
		 struct result *result);

/** Warn of what the figures leave out, or cannot vouch for. */
void gpu_report_doubts(const struct gpu_work *work, const char *subject, struct result *result);

#endif
