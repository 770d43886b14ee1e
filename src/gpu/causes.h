/* Gathers wasted operations by the one edit that would do away with them. */
#ifndef LEVER_GPU_CAUSES_H
#define LEVER_GPU_CAUSES_H

#include "gpu/waste.h"

#define ARRAYS_NAMED 12

struct cause {
	enum waste_kind kind;
	uint32_t number; // In `of_op`.
	uint32_t place; // Of several, the earliest in the file of the first waste.
	uint32_t call; // One on that line, or NONE.
	int64_t count, bytes, ns, longest_ns;
	int64_t lines;
	/** Copies of the same arrays, in the same direction and on the same line, wasted or not. */
	int64_t alike;
	int64_t on_line; // The same, of any arrays.
	int64_t arrays, array_bytes; // The size is of the last.
	uint32_t first_op, last_op;
	uint32_t names[ARRAYS_NAMED], named; // In the catalog's strings.
	bool more_names;
	bool untimed; // Some of its operations have only the time of asking for them.
};

struct causes {
	VECTOR(struct cause);
	uint32_t *of_op; // The number of each wasted operation's cause.
};

void gpu_find_causes(const struct gpu_work *work, const struct waste *waste, struct causes *ret);
void gpu_causes_deinit(struct causes *causes);

#endif
