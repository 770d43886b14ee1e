/* Finds traces, and reads them on all cores. */
#ifndef LEVER_IMPORT_IMPORT_H
#define LEVER_IMPORT_IMPORT_H

#include "import/mpi/job.h"
#include "trace/trace.h"

struct import {
	struct catalog *catalog;
	struct result *result; // For warnings about what was skipped.
	bool keep_args;
	// An MPI job is one trace, with all its files open at once. With this, it is one for each
	// rank, which has that rank's `reader`. Either way, times are on rank 0's clock.
	bool ranks_apart;
	bool needs_start; // Of a whole job, as the start of each of those. It costs a second
			  // reading.
	struct cluster
		*cluster; // To share the files with, if ranks are apart. Each gets all warnings.
	/** If set, it hears of every job before any trace is taken. */
	void (*expect)(struct import *import, struct mpi_job *job);
	/** Takes the trace. */
	struct error *(*take)(struct import *import, struct trace *trace);
};

/** Hand over each trace in turn, on the calling thread. A path is a file, "-" for stdin, an
 * MPI job's folder, or a folder to search. */
struct error *import_paths(struct import *import, char *const *paths, size_t count);

#endif
