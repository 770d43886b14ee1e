/* Causal curves, drawn for a terminal from the tables "targets" and "curves". */
#ifndef LEVER_CAUSAL_PLOT_H
#define LEVER_CAUSAL_PLOT_H

#include "export/render.h"

void plot_curves(struct out *out, const struct result *result, const struct terminal *terminal);

// Its two parts: the curves, and what to keep in mind about them. The column `within` of "targets"
// says what each is in.
void plot_targets(struct out *out, const struct result *result, const char *within,
		  const struct terminal *terminal);
void plot_advice(struct out *out);

#endif
