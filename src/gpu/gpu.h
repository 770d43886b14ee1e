/* The analyses of device work: add each opened trace, settle the work, and then tabulate it. */
#ifndef LEVER_GPU_GPU_H
#define LEVER_GPU_GPU_H

#include "gpu/work.h"

/** A cheap test that misses nothing: false if no trace with this catalog has device work. */
bool gpu_may_have_work(const struct catalog *catalog);

/** The trace's warnings go to `result`. */
struct error *gpu_add_trace(struct gpu_work *work, const struct trace *trace,
			    struct result *result);

/** After the last trace. Warns of what the figures leave out; `subject` names the input. */
void gpu_settle(struct gpu_work *work, const char *subject, struct result *result);

/** The totals, the findings and the rest. */
void gpu_tabulate(struct gpu_work *work, size_t top, struct result *result);

/** Calls in order, each followed by its work. It needs `keep_args`. */
void gpu_tabulate_timeline(const struct gpu_work *work, size_t top, struct result *result);

/** The tables "changes" and "kernel_changes". The two sides share a catalog. */
void gpu_compare(struct gpu_work *baseline, struct gpu_work *current, size_t top,
		 struct result *result);

#endif
