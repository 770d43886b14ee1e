#ifndef LEVER_EXPORT_FOLDED_H
#define LEVER_EXPORT_FOLDED_H

#include "trace/table.h"
#include "util/nomalloc/out.h"

/**
 * Write a call tree, depth first and with the columns name, self_ns and depth, as the lines
 * "outer;inner NANOSECONDS" that flamegraph.pl and speedscope read.
 */
void folded_write(struct out *out, const struct table *tree);

#endif
