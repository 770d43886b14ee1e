/* What the wrappers of one-sided calls share. */
#ifndef LEVER_MPI_AGENT_CALLS_WINDOWS_H
#define LEVER_MPI_AGENT_CALLS_WINDOWS_H

#include "mpi/agent/calls/collectives.h"

/** Close the zone of a call on one `rank` of a window. Returns `result`. */
int accessed(struct zone *zone, int result, MPI_Win handle, int rank, int64_t count,
	     MPI_Datatype type);

#define MAKES_WINDOW(name, parameters, arguments)                                            \
	WRAP_LIST(name, UNPACK parameters, MPI_Win *made)                                    \
	{                                                                                    \
		struct collective collective;                                                \
		collective_begin(&collective, call, comm);                                   \
		int result = NEXT(name)(UNPACK arguments, made);                             \
		return collective_end_making(&collective, result, OBJECT_WINDOW,             \
					     result == MPI_SUCCESS ? HANDLE_KEY(*made) : 0); \
	}

#endif
