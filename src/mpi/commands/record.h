/* `lever record --mpi`, and what `lever doctor` says of it. */
#ifndef LEVER_MPI_COMMANDS_RECORD_H
#define LEVER_MPI_COMMANDS_RECORD_H

#include "cli/shared/command.h"
#include "mpi/rank_recording.h"
#include "record/recorder.h"
#include "trace/table.h"

struct error *mpi_record_prepare(const struct arguments *arguments, const char *folder,
				 struct file_options *options, struct strings *environment,
				 struct rank_recording *rank);

/** Rank 0 speaks for the job. The others tell only of what went wrong with their own. */
void mpi_record_account(const struct rank_recording *rank, const struct child *child,
			const struct account *account);

/** Add a row of check, status and detail. */
void mpi_check(struct table *table);

#endif
