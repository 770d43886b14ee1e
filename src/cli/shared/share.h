/* --mpi, for the commands that can share their files out. */
#ifndef LEVER_CLI_SHARED_SHARE_H
#define LEVER_CLI_SHARED_SHARE_H

#include "cli/shared/command.h"
#include "cluster/cluster.h"

extern const struct flag share_flags[];

/**
 * Run a command, which gets a NULL cluster unless --mpi was given. Only the first rank's error is
 * returned: a launcher would end that rank, before it had printed, if another one failed.
 */
struct error *share_run(const struct arguments *arguments,
			struct error *(*run)(const struct arguments *arguments,
					     struct cluster *cluster));

/** Whether --mpi can work here. */
struct error *share_probe(void);

#endif
