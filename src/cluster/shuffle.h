/*
 * Brings together the records that have one key, from all analysis ranks. They wait in a temporary
 * file, in heaps by their key's hash, so that memory holds only one heap of some hundreds.
 */
#ifndef LEVER_CLUSTER_SHUFFLE_H
#define LEVER_CLUSTER_SHUFFLE_H

#include "cluster/cluster.h"
#include "util/spill.h"

struct shuffle {
	struct cluster *cluster;
	size_t record_size; // A multiple of 8. A record begins with its key, a uint64_t.
	size_t heap_count;
	struct shuffle_heap *heaps;
	struct spill spill;
};

void shuffle_init(struct shuffle *shuffle, struct cluster *cluster, size_t record_size);
void shuffle_deinit(struct shuffle *shuffle);
void shuffle_add(struct shuffle *shuffle, const void *record);

struct shuffle_reader {
	/** May change a record, but not its key, before it leaves the rank that added it. Or NULL.
	 */
	void (*prepare)(struct shuffle_reader *reader, void *record);
	/** All the records of one key, in no particular order. */
	void (*take)(struct shuffle_reader *reader, void *const *records, size_t count);
};

/** Once, by every rank. Each key goes to one of them. */
void shuffle_read(struct shuffle *shuffle, struct shuffle_reader *reader);

#endif
