/* What the searches for waste share. */
#ifndef LEVER_GPU_FINDER_H
#define LEVER_GPU_FINDER_H

#include "gpu/waste.h"

struct finder {
	const struct gpu_work *work;
	const struct gpu_op *ops;
	const struct op_memory *memory;
	struct waste *waste;
};

static inline void charge(struct finder *finder, uint32_t i, enum waste_kind kind, uint32_t blamed,
			  int64_t ns)
{
	bool moves = kind <= WASTE_UNUSED_UPLOAD;
	if (!finder->waste[i].kind)
		finder->waste[i] =
			(struct waste){ kind, false, blamed, moves ? finder->ops[i].bytes : 0, ns };
}

static inline void charge_whole(struct finder *finder, uint32_t i, enum waste_kind kind,
				uint32_t blamed)
{
	charge(finder, i, kind, blamed, op_ns(&finder->ops[i]));
}

static inline bool by_directive(const struct gpu_work *work, const struct gpu_op *op)
{
	return op->call != NONE && work->calls.items[op->call].is_directive;
}

/** Whether it is a free that an async directive left for later, though its mapping ended then. */
static inline bool is_put_off(const struct gpu_work *work, const struct gpu_op *op)
{
	return op->kind == OP_FREE && by_directive(work, op) &&
	       op->start > work->calls.items[op->call].end;
}

/** Allocations in loops, tiny copies and launch-bound stretches, of what is not yet charged. */
void gpu_find_overheads(struct finder *finder);

#endif
