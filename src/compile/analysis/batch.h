/* Goes through a build's traces on several threads, each of which holds one pair at a time. */
#ifndef LEVER_COMPILE_ANALYSIS_BATCH_H
#define LEVER_COMPILE_ANALYSIS_BATCH_H

#include "cluster/cluster.h"
#include "compile/read/folder.h"
#include "trace/table.h"

struct batch_worker {
	struct build_batch *batch;
	void *state; // The analysis's own, for this thread. Starts as NULL.
	size_t item;
	struct build_reader *readers[2];
};

/** Starts zeroed but for what is set here. */
struct build_batch {
	size_t items;
	void (*work)(struct batch_worker *worker);
	void (*finish)(void *state); // Frees a worker's.
	bool with_includes; // From their record.
	bool run_compilers; // Where there is no record, get the includes from the preprocessor.
	bool known_only; // Skip traces that are not from a compiler that lever knows.
	// To share the items with, or NULL. The counts below are of all ranks.
	struct cluster *cluster;
	// With a cluster: a number that the ranks check that they all have alike.
	uint64_t shape;
	/** With a cluster: what an item will read. */
	struct build_pair (*files_of)(struct build_batch *batch, size_t item);

	size_t traces[2], skipped[2]; // Of each side.
	bool incomplete; // Some trace was.
	size_t unscanned; // Compiles whose includes `run_compilers` would have given.
	size_t next, end;
	struct batch_note *notes;
};

/** Adds a warning for each trace that was damaged. */
struct error *build_batch_run(struct build_batch *batch, struct result *result);

/** NULL if `file` is, or is no trace. Valid until the next one for this `side`. */
struct build_trace *build_batch_load(struct batch_worker *worker, int side,
				     const struct build_file *file);

/** End the batch with this error, unless it is NULL. */
void build_batch_fail(struct batch_worker *worker, struct error *error);

/** The error for a side that turned out to have no traces, or NULL. */
struct error *build_batch_check(const struct build_batch *batch, int side, const char *path);

#endif
