/* One unit's graph of includes, with what each file costs: what would still come in without one? */
#ifndef LEVER_COMPILE_ADVICE_REACH_H
#define LEVER_COMPILE_ADVICE_REACH_H

#include "compile/index.h"

struct reach_node {
	uint32_t file; // The caller's number for it.
	uint32_t first_edge;
	uint32_t includer; // The node that first included it.
	uint32_t lines; // Its own, after preprocessing.
	double cost; // Its own.
	double traced; // With all that came in through it first, as a trace would charge it.
};

struct reach_edge {
	uint32_t to, line;
};

/** Node 0 is the source. A last node, which is no file, closes the edges of the one before. */
struct build_reach {
	uint32_t count;
	struct reach_node *nodes;
	struct reach_edge *edges; // No two between the same nodes.
};

/** The nodes are the files of `includes`. The caller fills in `file`, `cost` and `traced`. */
void build_reach_init(struct build_reach *reach, const struct build_includes *includes);
void build_reach_deinit(struct build_reach *reach);

/** The node with this `file`, or BUILD_NONE. */
uint32_t build_reach_find(const struct build_reach *reach, uint32_t file);

/** Mark what `start` leads to, and itself, but not through an edge that is `cut` (may be NULL). */
void build_reach_mark(const struct build_reach *reach, uint32_t start, const bool *cut,
		      bool *marks);

/** For each edge, the cost of all that only it leads to. To be freed. */
double *build_reach_worth(const struct build_reach *reach);

#endif
