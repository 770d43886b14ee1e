/* Names the ranks that are to blame, where several are about equally so. */
#ifndef LEVER_MPI_CULPRITS_H
#define LEVER_MPI_CULPRITS_H

#include "mpi/ranks.h"

/** A member that caused this share of what another did is named along with it. */
#define CULPRIT_LIKE 0.5

struct culprits {
	char *names; // "Rank 1" or "Ranks 1-3". To be freed.
	size_t count;
	int64_t ns; // That they caused together.
};

/** `caused` is by member. Those that caused nearly as much as `leader`, but no more; and itself. */
struct culprits culprits_like(const struct ranks *ranks, const int64_t *caused, uint32_t leader);

/**
 * A rank that receives from several in turn waits only for the first, however late the rest are.
 * Returns a sentence, after a space, about those that work as long as `leader` but caused little;
 * or "". To be freed.
 */
char *culprits_name_hidden(const struct ranks *ranks, const int64_t *caused, uint32_t leader);

#endif
