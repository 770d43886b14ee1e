#ifndef LEVER_EXPORT_GZIP_H
#define LEVER_EXPORT_GZIP_H

#include "util/nomalloc/out.h"

/** Compress all that is written to `out` from now until gzip_end(). */
void gzip_begin(struct out *out);
void gzip_end(struct out *out);

#endif
