/* A job, or one of its ranks, as a trace on rank 0's clock. */
#ifndef LEVER_IMPORT_MPI_TRACE_H
#define LEVER_IMPORT_MPI_TRACE_H

#include "import/mpi/job.h"
#include "trace/activity/sources.h"
#include "trace/trace.h"

struct time_shift {
	int64_t at, ns; // From the time `at`, events are this much later.
};

/** One rank's shifts, in order of time. order.c finds them. */
struct time_shifts {
	VECTOR(struct time_shift);
};

/** The shifted time. It keeps the order of events. */
int64_t time_shifts_apply(const struct time_shifts *shifts, int64_t time);

struct job_part {
	struct source source; // Starts where the whole job does, if that is known.
	struct job_trace *whole;
	size_t member;
	struct trace *file;
	struct losses told; // Those that are among the member's remarks.
	struct time_shifts shifts;
};

struct job_trace {
	struct trace trace;
	struct source source;
	struct activity_mix activity;
	struct losses losses; // Only those that a replay found.
	struct mpi_job *job;
	const struct catalog *catalog;
	VECTOR(struct job_part) parts;
};

/** `path` is copied. */
struct job_trace *job_trace_create(struct mpi_job *job, const char *path,
				   const struct catalog *catalog);

/** Takes the member's file. Its facts must be filled in. */
void job_trace_add(struct job_trace *trace, size_t member, struct trace *file);

/** After the last. Its replays then put off whatever would have a message arrive too soon. */
struct error *job_trace_order(struct job_trace *trace);

/** NULL if the trace is no job's. */
struct job_trace *job_trace_of(struct trace *trace);

#endif
