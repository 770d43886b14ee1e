/*
 * Measures each rank's clock against rank 0's. The first rank on each clock asks its parent in a
 * tree of such ranks for the time, again and again, and keeps the quickest round trip: the answer
 * was true at some moment within it, so half of it bounds the error. The other ranks on that clock
 * take its result over, once a few trips have borne out that it is the same clock.
 */
#ifndef LEVER_MPI_AGENT_CALLS_CLOCK_OFFSETS_H
#define LEVER_MPI_AGENT_CALLS_CLOCK_OFFSETS_H

#include "format/rank.h"

/** Every rank calls these, in this order. The first also sets the world's `run`. */
struct rank_reading clocks_start(void);
struct rank_reading clocks_end(void);

#endif
