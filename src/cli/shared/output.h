/* The one file that a command writes. It appears whole or not at all, even if lever is interrupted.
 */
#ifndef LEVER_CLI_SHARED_OUTPUT_H
#define LEVER_CLI_SHARED_OUTPUT_H

#include "util/error.h"
#include "util/nomalloc/out.h"

/** "-" is stdout. A file of another `kind` is refused. `out` has to last as long as the process. */
struct error *output_open(struct out *out, const char *path, file_kind *kind);

/** With `err`, which is returned, the file is given up. */
struct error *output_close(struct out *out, const char *path, struct error *err);

/** An error if the two are the same file. */
struct error *output_check_not(const char *path, const char *input);

#endif
