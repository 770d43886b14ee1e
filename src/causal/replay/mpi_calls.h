/* Reads MPI's calls out of a trace's zones. docs/mpi.md says what their args mean. */
#ifndef LEVER_CAUSAL_REPLAY_MPI_CALLS_H
#define LEVER_CAUSAL_REPLAY_MPI_CALLS_H

#include "causal/replay/recording.h"
#include "trace/nomalloc/event.h"

struct mpi_reader *mpi_reader_create(struct recording *recording);
void mpi_reader_destroy(struct mpi_reader *reader);

/** Give it every event, a thread at a time. `time` is the event's, on the recording's clock. */
void mpi_reader_take(struct mpi_reader *reader, uint32_t thread, const struct event *event,
		     int64_t time);

#endif
