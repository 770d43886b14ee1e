#ifndef LEVER_EXPORT_FOLDED_H
#define LEVER_EXPORT_FOLDED_H

#include "trace/table.h"
#include "util/error.h"
#include "util/nomalloc/out.h"

// Their size grows with the square of the depth. Beyond this they are refused.
#define FOLDED_BYTES_MAX (1ull << 30)

/**
 * Write a call tree, depth first and with the columns name, self_ns and depth, as the lines
 * "outer;inner NANOSECONDS" that flamegraph.pl and speedscope read.
 */
struct error *folded_write(struct out *out, const struct table *tree);

file_kind folded_recognize;

#endif
