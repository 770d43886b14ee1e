/* The device's side of the graph of waits: when work on a queue starts, and what follows it. */
#ifndef LEVER_GPU_QUEUES_H
#define LEVER_GPU_QUEUES_H

#include "gpu/builder.h"

/** Returns when the run begins. */
int64_t queues_index_ops(struct builder *builder, int64_t start);

/** The moment at which work on a queue starts. The edge from its call is there already. */
uint32_t queues_start_op(struct builder *builder, const struct gpu_op *op, int64_t ready,
			 bool held);

uint32_t queues_finish_op(struct builder *builder, uint32_t start, uint32_t index);

/** Work that was asked for before the trace began, and that starts on a queue by `time`. */
void queues_add_orphans_of(struct builder *builder, struct queue *queue, int64_t time);

void queues_add_orphans(struct builder *builder, int64_t time);

/** A moment after all the work that was over by `time`. Each operation costs one edge in all. */
uint32_t queues_join_all(struct builder *builder, uint64_t key, int64_t time);

/** A moment after all that is on a queue so far. */
uint32_t queues_join_one(struct builder *builder, uint32_t number);

#endif
