/* Reads MPI's calls out of a trace's zones. docs/mpi.md says what their args mean. */
#ifndef LEVER_CAUSAL_REPLAY_MPI_CALLS_H
#define LEVER_CAUSAL_REPLAY_MPI_CALLS_H

#include "causal/replay/recording.h"
#include "trace/nomalloc/event.h"

/** For one thread. Starts zeroed. */
struct mpi_reader {
	size_t depth; // 0 outside a call; else 1, plus the zones that are open within it.
	size_t first_side;
	char *args; // Of the call, if they came with its beginning.
};

/** Give it every event of the thread. `time` is the event's, on the recording's clock. */
void mpi_reader_take(struct mpi_reader *reader, struct recording *recording, uint32_t thread,
		     const struct event *event, int64_t time);

#endif
