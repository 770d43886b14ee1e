/* `lever kernel` on a terminal: the tables, with histograms and series drawn. */
#ifndef LEVER_GPU_REGIONS_DRAW_H
#define LEVER_GPU_REGIONS_DRAW_H

#include "export/render.h"

/** `result` has all the tables of kernels_tabulate(). */
void draw_kernels(struct out *out, const struct result *result, const struct terminal *terminal);

#endif
