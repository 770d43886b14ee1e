/* A copy of a compiler's trace whose events are named after their file or symbol, for Perfetto. */
#ifndef LEVER_COMPILE_CCCL_PERFETTO_H
#define LEVER_COMPILE_CCCL_PERFETTO_H

#include "compile/namer.h"
#include "util/nomalloc/out.h"

struct build_copy_options {
	struct build_namer *namer;
	size_t max_detail; // Characters; 0 is any.
};

/** `text` is a JSON object with a NUL after it. Of a damaged one, the whole events are copied. */
void build_copy_trace(struct str text, const struct build_copy_options *options, struct out *out);

#endif
