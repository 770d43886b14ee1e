/* What a trace's device work has, and what it lacks. Linking finds that out. */
#ifndef LEVER_GPU_SURVEY_H
#define LEVER_GPU_SURVEY_H

#include "gpu/work.h"

static inline void gpu_count_op(struct gpu_counts *counts, const struct gpu_op *op)
{
	counts->of_kind[op->kind]++;
	counts->collectives += op->collective;
	counts->orphans += op->call == NONE && !op->migrated;
	counts->enqueued += op->enqueued;
	counts->unsized += op->bytes < 0 && (op_is_copy(op) || op->kind == OP_ALLOC);
	if (!op_crosses(op))
		return;
	counts->hashed += op->hash || op->parts;
	counts->unhashed += !op->migrated && op->bytes >= HASHED_MIN && !op->hash && !op->parts;
	add_to(&counts->moved_bytes, op->bytes);
	add_to(&counts->migrated_bytes, op->migrated ? op->bytes : 0);
}

/** Count the calls, once `roots` is in order, and see whether the trace has been thinned. */
void gpu_survey_calls(struct gpu_work *work);

#endif
