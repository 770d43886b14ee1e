/*
 * The agent is two libraries. liblever-mpi.so is preloaded, and knows nothing of any MPI's types:
 * it passes words on. Once a program starts the MPI that lever was built with, it loads the
 * wrappers in liblever-mpi-calls.so, which link that MPI. With any other, calls pass straight
 * through. There is such a pair for each MPI that was found when lever was built.
 */
#ifndef LEVER_MPI_AGENT_CALLS_H
#define LEVER_MPI_AGENT_CALLS_H

#include "mpi/agent/call_list.h"

#include <stdint.h>

// clang-format off
#define CALL_NUMBER(name, lower, count) CALL_##name,
#define LARGE_CALL_NUMBER(name, lower, count) CALL_##name##_c,
enum call_number {
	CALL_Init,
	CALL_Init_thread,
	CALL_Finalize,
	MPI_CALLS(CALL_NUMBER)
	MPI_LARGE_CALLS(LARGE_CALL_NUMBER)
	CALL_COUNT
};
// clang-format on

/** A wrapper takes this, and then the call's own arguments. */
struct call {
	const char *name;
	const void *caller;
	uintptr_t *guard; // The thread's. While it is not 0, calls from deeper down go straight
			  // through.
	void *next; // The function that the program would have reached without lever.
};

/** Followed by the call's name, it names a wrapper. */
#define WRAPPER_PREFIX "lever_wrap_"

#endif
