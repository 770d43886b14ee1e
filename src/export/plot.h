/* Causal curves, drawn for a terminal from the tables "targets" and "curves". */
#ifndef LEVER_EXPORT_PLOT_H
#define LEVER_EXPORT_PLOT_H

#include "export/render.h"

void plot_curves(struct out *out, const struct result *result, const struct terminal *terminal);

#endif
