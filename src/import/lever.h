#ifndef LEVER_IMPORT_LEVER_H
#define LEVER_IMPORT_LEVER_H

#include "trace/trace.h"

/** Open a .lever trace. Takes `fd`, which must be seekable. */
struct error *lever_trace_open(const char *path, int fd, struct catalog *catalog,
			       struct trace **ret);

#endif
