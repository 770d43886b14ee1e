/* The device's side of the graph of waits: when work on a queue starts, and what follows it. */
#ifndef LEVER_GPU_QUEUES_H
#define LEVER_GPU_QUEUES_H

#include "gpu/builder.h"

/** Returns when the run begins. */
int64_t queues_index_ops(struct builder *builder, int64_t start);

/** What may have held an operation up, besides what the trace names. */
enum suspects {
	SUSPECT_NOTHING,
	SUSPECT_LONG_DELAYS, // The trace may leave waits out.
	SUSPECT_USER_EVENT, // It waits for an event that no work gives.
	SUSPECT_ITS_GRAPH, // It is part of a graph whose edges are not given.
	SUSPECT_ANY_QUEUE, // It waits for an event that the trace does not name.
};

/** The moment at which work on a queue starts. The edge from its call is there already. */
uint32_t queues_start_op(struct builder *builder, const struct gpu_op *op, int64_t ready,
			 enum suspects suspects);

/**
 * `moment` again, after a wait that names no queue. That may have been for all that any queue had
 * been given before the moment `since`, or if that is 0 by now, unless some of it was still to run.
 */
uint32_t queues_suspect_all(struct builder *builder, uint32_t scope, uint32_t moment,
			    uint32_t since);

/** Returns the moment of its end. That takes the place of `start`, unless `keep_start`. */
uint32_t queues_finish_op(struct builder *builder, uint32_t start, uint32_t index, bool keep_start);

/** Later work on a queue waits for `moment`, as `call` told it to. */
void queues_hold(struct builder *builder, uint32_t number, uint32_t moment,
		 const struct gpu_call *call);

/** Work that was asked for before the trace began, and that starts on a queue by `time`. */
void queues_add_orphans_of(struct builder *builder, struct queue *queue, int64_t time);

void queues_add_orphans(struct builder *builder, int64_t time);

/** A moment after all the work that was over by `time`. Each operation costs one edge in all. */
uint32_t queues_join_all(struct builder *builder, uint32_t number, int64_t time);

/** A moment after all that is on a queue so far. */
uint32_t queues_join_one(struct builder *builder, uint32_t number);

#endif
