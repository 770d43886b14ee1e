/* Finds traces, and reads them on all cores. */
#ifndef LEVER_IMPORT_IMPORT_H
#define LEVER_IMPORT_IMPORT_H

#include "import/mpi/job.h"
#include "trace/trace.h"
#include "util/input.h"

struct import {
	struct catalog *catalog;
	struct result *result; // For warnings about what was skipped.
	bool keep_args;
	// An MPI job is one trace, with all its files open at once. With this, it is one for each
	// rank, which has that rank's `reader`. Either way, times are on rank 0's clock.
	bool ranks_apart;
	// With ranks apart, each rank's trace starts when the whole job does, as --from and --until
	// need. It costs a second reading.
	bool needs_start;
	// With ranks apart: the analysis ranks to share the files with, or NULL. Each of them still
	// gets the warnings about all files.
	struct cluster *cluster;
	/** If set, it is called for every MPI job before any trace is taken. */
	void (*expect)(struct import *import, struct mpi_job *job);
	/** Called for each trace, which it then owns. */
	struct error *(*take)(struct import *import, struct trace *trace);
};

/** Hand over each trace in turn, on the calling thread. A path is a file, "-" for stdin, an
 * MPI job's folder, or a folder to search. */
struct error *import_paths(struct import *import, char *const *paths, size_t count);

/** The same for one file that is already open, and has only been peeked at. */
struct error *import_input(struct import *import, struct input *input);

#endif
