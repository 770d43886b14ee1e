/* Finds traces, and reads them on all cores. */
#ifndef LEVER_IMPORT_IMPORT_H
#define LEVER_IMPORT_IMPORT_H

#include "model/trace.h"

struct import {
	struct catalog *catalog;
	struct result *result; // For warnings about what was skipped.
	bool keep_args;
	/** Takes the trace. */
	struct error *(*take)(struct import *import, struct trace *trace);
};

/** Hand over each trace in turn, on the calling thread. A path is a file, "-" for stdin, or a
 * folder to search. */
struct error *import_paths(struct import *import, char *const *paths, size_t count);

#endif
