/* Reads the folder that `lever record --mpi` makes. */
#ifndef LEVER_IMPORT_MPI_READ_H
#define LEVER_IMPORT_MPI_READ_H

#include "import/mpi/trace.h"

/** NULL unless the folder holds a job. Only the start of each file is read. Release it when done.
 */
struct mpi_job *job_find(const char *folder);

/** One rank as a trace, which fills in that member. */
struct error *job_open_member(struct mpi_job *job, size_t member, struct catalog *catalog,
			      struct trace **ret);

/** All ranks as one trace. If `ordered`, no message in it arrives before it was sent. */
struct error *job_open(struct mpi_job *job, struct catalog *catalog, bool ordered,
		       struct trace **ret);

#endif
