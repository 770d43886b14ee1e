/* A recording made into a script, with what each of the script's steps spends its time on. */
#ifndef LEVER_CAUSAL_REPLAY_MODEL_H
#define LEVER_CAUSAL_REPLAY_MODEL_H

#include "causal/replay/plan.h"

/** Where time is spent. Targets are sets of these. */
struct context {
	uint32_t stack, zones;
	uint32_t kind; // enum context_kind
	uint32_t op_site; // Of a GPU's operation, which has no stack.
};

// The context of all time in lever's wrappers. The program does not have that when it runs alone.
#define CONTEXT_OF_LEVER 0

// Labels that have no charges.
#define LABEL_UNKNOWN 0
#define LABEL_BLIND 1 // A wait for another thread, and nothing says which.
#define LABEL_DRIVER 2 // The delays between a GPU's operations and the calls to it.
#define FIRST_LABEL 3

/** Steps with one label are taken to divide their time alike. This is one context's part. */
struct charge {
	uint32_t label, context;
	double ns;
};

struct model {
	struct recording recording;
	struct script script; // Actors begin with the threads, and one that ends the run. Marks
			      // begin with the passages.
	uint32_t rules; // The RULE_BIT()s that the script uses.
	uint32_t likely_rules; // Those of them that probably hold.
	double rule_ns[RULES]; // In the steps that each rule has, as a measure of its reach.
	bool cut_off; // The recording ended before the program did.

	struct intern contexts; // struct context
	VECTOR(double) context_ns;
	VECTOR(double) label_ns;
	VECTOR(struct charge) charges;
	uint32_t *members; // By label: the crew member whose work it is, from 1; or 0.
	VECTOR(uint32_t) crews; // By member: the first member of its crew.
	// The script's objects that stand for each of the recording's locks.
	VECTOR(struct lock_wait) locks;

	double in_line_ns; // That threads spent ready to run, and without a core.
	double hidden_work_ns; // In the program's own code, while it was at a barrier.
};

/** `model->recording` is filled in, and the rest is zero. */
void model_build(struct model *model);
void model_deinit(struct model *model);

/** A part of model_build(), once the steps have their labels. */
void model_find_crews(struct model *model, const struct plan *plan);

static inline const struct context *model_context(const struct model *model, uint32_t number)
{
	return (const struct context *)(const void *)intern_get(&model->contexts, number).data;
}

/** The thread whose step it is; their count for the actor that ends the run. */
uint32_t model_thread_of(const struct model *model, uint32_t step);

#endif
