/* Where the ticks inside kernels went: `lever kernel`'s tables. docs/kernels.md lists them. */
#ifndef LEVER_GPU_REGIONS_KERNELS_H
#define LEVER_GPU_REGIONS_KERNELS_H

#include "export/render.h"
#include "gpu/regions/launch.h"
#include "util/pattern.h"

struct kernels;

/** `names`, which chooses among kernels, is borrowed and may be NULL. */
struct kernels *kernels_create(const struct name_filter *names);
void kernels_destroy(struct kernels *kernels);

/** It does not replay the trace, nor report its losses. */
struct error *kernels_add(struct kernels *kernels, const struct trace *trace);

/** Whether any kernel got to the end of a region. */
bool kernels_have_passes(const struct kernels *kernels);

/**
 * Add the tables and warnings. `top`, unless it is 0, limits the regions; and the workgroups and
 * launches of each.
 */
void kernels_tabulate(struct kernels *kernels, size_t top, struct result *result);

/** Draw all the tables of kernels_tabulate() on a terminal, with histograms and series. */
void draw_kernels(struct out *out, const struct result *result, const struct terminal *terminal);

#endif
