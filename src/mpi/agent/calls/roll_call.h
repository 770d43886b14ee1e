/* Finds out whether every rank is under lever, without a message that the program could receive. */
#ifndef LEVER_MPI_AGENT_CALLS_ROLL_CALL_H
#define LEVER_MPI_AGENT_CALLS_ROLL_CALL_H

#include "mpi/agent/calls/wrap.h"

/** If all are, make a copy of MPI_COMM_WORLD for lever's messages. All ranks get the same answer.
 */
bool roll_call(MPI_Comm *ret);

#endif
