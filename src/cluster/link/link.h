/*
 * All that the tool asks of MPI. It is in a module of its own, which only --mpi loads, so that
 * lever starts on a machine without MPI. A call that fails ends the whole job, with MPI's own
 * message.
 */
#ifndef LEVER_CLUSTER_LINK_LINK_H
#define LEVER_CLUSTER_LINK_LINK_H

#include <stddef.h>

#define CLUSTER_LINK_SYMBOL "lever_cluster_link"

struct cluster_link {
	const char *version; // Of lever.
	void (*start)(int *ret_rank, int *ret_size);
	void (*finish)(void);
	void (*send)(int to, const void *data, int size);
	/** Returns the size of the message. */
	int (*receive)(int from, void *data, int capacity);
	/** Give each rank its own of `sizes`, and take one from each. */
	void (*swap_sizes)(const int *sizes, int *ret_sizes);
	/** Sizes and places are in words of 8 bytes, one of each for every rank. */
	void (*swap)(const void *out, const int *out_sizes, const int *out_places, void *in,
		     const int *in_sizes, const int *in_places);
};

#endif
