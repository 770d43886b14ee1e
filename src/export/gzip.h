#ifndef LEVER_EXPORT_GZIP_H
#define LEVER_EXPORT_GZIP_H

#include "util/nomalloc/out.h"

// The last of zlib's fast levels; traces are large, and repeat themselves anyway.
#define GZIP_FAST 3

/** Compress all that is written to `out` from now until gzip_end(), before any filter it has. */
void gzip_begin(struct out *out, int level);
void gzip_end(struct out *out);

/** Whether a file that starts with `head` is a compressed one of that `kind`. */
bool gzip_recognize(struct str head, file_kind *kind);

#endif
