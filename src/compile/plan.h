/* The steps of a build: how long each took, and which had to wait for which. */
#ifndef LEVER_COMPILE_PLAN_H
#define LEVER_COMPILE_PLAN_H

#include "compile/trace.h"
#include "graph/schedule.h"

enum step_kind { STEP_OTHER, STEP_COMPILE, STEP_LINK };

struct build_step {
	uint32_t output; // Its first, in `paths`; BUILD_NONE for a step that only joins others.
	enum step_kind kind;
	int64_t start_ns, end_ns; // When it last ran; both 0 if it never did.
	bool in_last_build;
	char *command; // Of a compile, if known.
};

struct build_wait {
	uint32_t step, path; // The step waits for whichever one makes the path.
};

/** Starts zeroed. */
struct build_plan {
	char *directory; // That paths are relative to; resolved.
	struct intern paths;
	VECTOR(uint32_t) makers; // By path: a step, or BUILD_NONE.
	VECTOR(struct build_step) steps;
	VECTOR(struct build_wait) waits;
	bool has_graph; // Otherwise the waits are guessed from the times.
};

void build_plan_deinit(struct build_plan *plan);

/** The number of a path, which may be absolute. */
uint32_t build_plan_path(struct build_plan *plan, const char *path);

/** The step that makes a path, or BUILD_NONE. */
uint32_t build_plan_maker(const struct build_plan *plan, const char *path);

/** A new step, whose kind follows from the name of its `output`. */
uint32_t build_plan_add(struct build_plan *plan, uint32_t output);

/**
 * A graph with a node for each step, and its schedule with the steps' durations. With
 * `last_build_only`, the steps of earlier builds take no time.
 */
void build_plan_schedule(const struct build_plan *plan, bool last_build_only,
			 struct graph *ret_graph, struct graph_schedule *ret);

/** The most steps of the last build that ran at once. */
size_t build_plan_peak(const struct build_plan *plan);

/** From the start of the last build to its end; 0 if it had no steps. */
int64_t build_plan_wall_ns(const struct build_plan *plan);

#endif
