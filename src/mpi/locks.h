/*
 * The locks of windows. An *epoch* lasts from MPI_Win_lock to MPI_Win_unlock. An MPI may put off
 * taking the lock until a flush or the unlock, so any of those calls can be the one that waits.
 */
#ifndef LEVER_MPI_LOCKS_H
#define LEVER_MPI_LOCKS_H

#include "mpi/details.h"
#include "mpi/ranks.h"
#include "util/nomalloc/map.h"

/**
 * Add the sides of a call that has a `lock_step`. `meeting` has its member, thread, place and
 * times, and as its window what the thread has done since it locked. `epochs` has the member's open
 * ones.
 */
void locks_add(struct ranks *ranks, struct map *epochs, struct meeting meeting,
	       const struct details *details);

/** Of `sides`, which are in order of `enter`: the unlock that `waiter` waited for, or NULL. */
const struct meeting *locks_find_release(const struct meeting *waiter,
					 const struct meeting *const *sides, size_t count);

#endif
