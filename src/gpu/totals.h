/* Device work summed by kind, kernel, line and region. */
#ifndef LEVER_GPU_TOTALS_H
#define LEVER_GPU_TOTALS_H

#include "gpu/work.h"

/** Each adds the table that it is named after. */
void gpu_tabulate_totals(const struct gpu_work *work, struct result *result);
void gpu_tabulate_kernels(const struct gpu_work *work, size_t top, struct result *result);
void gpu_tabulate_collectives(const struct gpu_work *work, size_t top, struct result *result);
void gpu_tabulate_lines(const struct gpu_work *work, size_t top, struct result *result);
void gpu_tabulate_regions(const struct gpu_work *work, size_t top, struct result *result);

/** The tables "changes" and "kernel_changes". The two share a catalog. */
void gpu_tabulate_changes(const struct gpu_work *baseline, const struct gpu_work *current,
			  size_t top, struct result *result);

#endif
