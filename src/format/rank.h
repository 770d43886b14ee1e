/*
 * What makes a .lever file one rank of an MPI job; docs/mpi.md describes it in prose. A job is a
 * folder of such files. Each of these is an ATTACHMENT_MPI.
 */
#ifndef LEVER_FORMAT_RANK_H
#define LEVER_FORMAT_RANK_H

#include "format/layout.h"

#define RANK_FILE_PREFIX "rank-"
#define RANK_FILE_SUFFIX ".lever"
#define MPI_CATEGORY "mpi" // Of the zones of MPI's calls.

/** In a collective's "partners", it says that the call may wait for any other rank too. */
#define EVERY_PARTNER "*"

/** A persistent collective's id has none of these bits. Each start adds 1 to it. */
#define PERSISTENT_STARTS_MASK 0xffffffull

/** `lever record` gives the agent rank_identity's `clock` in this, in hex. */
#define RANK_CLOCK_VARIABLE "LEVER_MPI_CLOCK"

/** The identity's `launch` in hex, a colon, and the absolute path of the job's folder. */
#define RANK_JOB_VARIABLE "LEVER_MPI_JOB"

/** It is set if no launcher started `lever record`. */
#define RANK_ALONE_VARIABLE "LEVER_MPI_ALONE"

enum rank_key { RANK_IDENTITY = 1, RANK_START, RANK_END, RANK_EXIT };

/** The file's first block. */
struct rank_identity {
	uint64_t launch; // A hash of the launcher's name for the job, or 0.
	uint64_t clock; // The same wherever CLOCK_MONOTONIC is: a hash of boot and time namespace.
	uint32_t rank;
	uint32_t size; // 0 if the launcher did not say.
	uint64_t generation; // One more than that of the file that it replaced.
	char host[72];
};

#define RANK_UNMEASURED (-1)

/** What a call does with a window's lock. Zones store the number. */
enum lock_step { LOCK_NONE, LOCK_SHARED, LOCK_EXCLUSIVE, LOCK_FLUSH, LOCK_RELEASE };

/** RANK_START is from MPI_Init, and RANK_END from MPI_Finalize. */
struct rank_reading {
	uint64_t run; // Drawn by rank 0; 0 if the ranks could not talk.
	int64_t at_ns; // On this rank's CLOCK_MONOTONIC.
	int64_t offset_ns; // To add, for rank 0's.
	int64_t error_ns; // The most that this can be off; or RANK_UNMEASURED.
	uint32_t rank, size; // In MPI_COMM_WORLD.
};

/** How the command ended. */
struct rank_exit {
	int32_t status, signal;
};

/** How fast two clocks are taken to part, where that was not measured. */
#define RANK_DRIFT_ASSUMED 100e-6

_Static_assert(sizeof(struct rank_identity) == 104, "the layout is fixed");
_Static_assert(sizeof(struct rank_reading) == 40, "the layout is fixed");

#endif
