/*
 * Several levers that share one analysis out, under mpirun. Each takes a run of the files, and the
 * partial results merge in that order, so that the first rank ends with what one lever would have.
 *
 * A NULL cluster is one lever alone. Unless it says otherwise, a function here must be called by
 * every rank, from its main thread, in the same order.
 */
#ifndef LEVER_CLUSTER_CLUSTER_H
#define LEVER_CLUSTER_CLUSTER_H

#include "util/error.h"
#include "util/memory.h"

#include <stdint.h>

struct cluster {
	const struct cluster_link *link;
	int rank, size;
};

/** Whether the module at this path can be loaded. Any rank alone may ask. */
struct error *cluster_probe(const char *module);

struct error *cluster_join(const char *module, struct cluster **ret);

/** Once no rank has more to send. */
void cluster_destroy(struct cluster *cluster);

static inline int cluster_size(const struct cluster *cluster)
{
	return cluster ? cluster->size : 1;
}

static inline bool cluster_is_first(const struct cluster *cluster)
{
	return !cluster || cluster->rank == 0;
}

/** Takes `err`, which may be NULL. Gives every rank the first error that any has, or NULL. */
struct error *cluster_agree(struct cluster *cluster, struct error *err);

/**
 * This rank's run of `count` things, from `*ret_first` up to `*ret_end`; the runs weigh about the
 * same. Fails unless every rank gives the same `digest` of the things.
 */
struct error *cluster_share(struct cluster *cluster, const uint64_t *weights, size_t count,
			    uint64_t digest, size_t *ret_first, size_t *ret_end);

/** Bytes for another rank, which gets them as they were put. Starts zeroed. */
struct parcel {
	VECTOR(char) bytes;
	size_t at;
	struct cluster *cluster; // Set if it streams to or from `peer`, a megabyte at a time.
	int peer;
};

void parcel_deinit(struct parcel *parcel);
void parcel_put(struct parcel *parcel, const void *data, size_t size);
void parcel_get(struct parcel *parcel, void *data, size_t size);
void parcel_put_number(struct parcel *parcel, uint64_t number);
uint64_t parcel_get_number(struct parcel *parcel);
void parcel_put_text(struct parcel *parcel, const char *data, size_t size);
/** To be freed. A NUL follows it. `ret_size` may be NULL. */
char *parcel_get_text(struct parcel *parcel, size_t *ret_size);
void parcel_put_strings(struct parcel *parcel, const struct strings *strings);
/** Adds to those that are there. */
void parcel_get_strings(struct parcel *parcel, struct strings *strings);

#define PARCEL_PUT(parcel, object) parcel_put(parcel, &(object), sizeof(object))
#define PARCEL_GET(parcel, object) parcel_get(parcel, &(object), sizeof(object))

/** Replace the parcel with those of all ranks, one after another. */
void cluster_gather(struct cluster *cluster, struct parcel *parcel);

/**
 * Send each rank its `sizes` bytes of the parcel, in order. Then both hold what the ranks sent
 * here. Sizes are multiples of 8.
 */
void cluster_swap(struct cluster *cluster, struct parcel *parcel, size_t *sizes);

/**
 * Bring partial results together on the first rank, along a tree. `merge` reads what `pack` wrote
 * on a later rank, and is called in the order of the ranks.
 */
void cluster_reduce(struct cluster *cluster, void (*pack)(void *partial, struct parcel *parcel),
		    void (*merge)(void *partial, struct parcel *parcel), void *partial);

#endif
