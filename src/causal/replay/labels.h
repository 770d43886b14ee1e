/*
 * Decides what a *stretch*, the work between two of a thread's actions, was spent on.
 *
 * A long stretch has enough samples of its own. A short one has few or none, so it takes the mix of
 * the stretches that are most like it: between the same calls, about as long, on the same thread.
 * Where even those are too few, likeness is given up bit by bit.
 */
#ifndef LEVER_CAUSAL_REPLAY_LABELS_H
#define LEVER_CAUSAL_REPLAY_LABELS_H

#include "causal/replay/model.h"

struct stretch {
	uint32_t thread;
	uint32_t from_site, to_site;
	double ns;
	const struct thread_sample *samples; // Those that fell in it, with their contexts.
	size_t sample_count;
};

/** Starts zeroed, but for `model`. */
struct labeller {
	struct model *model;
	double period_ns; // That a sample stands for.
	struct map groups; // Of stretches that are alike in every way.
	VECTOR(struct charge) seen; // Samples and waits, with their groups as labels.
};

void labeller_begin(struct labeller *labeller, struct model *model);

uint32_t labeller_context(struct labeller *labeller, struct context context);

// These return the label that a step has until labeller_finish().
uint32_t labeller_add_stretch(struct labeller *labeller, const struct stretch *stretch);
uint32_t labeller_add_wait(struct labeller *labeller, uint32_t context, double ns);

/** Give the model's steps their final labels, and the model its charges. */
void labeller_finish(struct labeller *labeller);

#endif
