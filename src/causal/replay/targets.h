/* What can be sped up in a replay: each target is a set of the model's contexts. */
#ifndef LEVER_CAUSAL_REPLAY_TARGETS_H
#define LEVER_CAUSAL_REPLAY_TARGETS_H

#include "causal/replay/model.h"
#include "causal/replay/whatif.h"

struct replay_target {
	enum replay_kind kind;
	char *name;
	uint32_t file, line; // Where it is: a string, or 0.
	uint32_t function; // The string that names the function that it is in, or 0.

	uint64_t *contexts; // A bit for each.
	VECTOR(uint32_t) locks; // Of a lock: the script's objects.
	double ns; // In its contexts. For a lock, the waits for it too.
	double cpu_ns; // The part of that for which threads ran.
	double leaf_ns; // The part in which it called no other function of the program's.
	bool is_helper; // A function that is inlined at several places, as an operator is.
	double luck; // The standard error of that time, as a fraction of it.
	double depth; // How far in from the outermost frame it is, on average.
};

struct replay_targets {
	struct replay_target *items;
	size_t count, capacity;
};

void replay_targets_deinit(struct replay_targets *targets);

/** Add all that take enough time to matter. Code is the program's own, where it has any. */
void replay_targets_find(const struct model *model, struct replay_targets *targets);

/** Add what the user means by `name`. False if it took no time. */
bool replay_targets_add(const struct model *model, enum replay_kind kind, const char *name,
			struct replay_targets *targets);

static inline size_t context_words(const struct model *model)
{
	return model->context_ns.count / 64 + 1;
}

static inline bool target_has(const struct replay_target *target, uint32_t context)
{
	return target->contexts[context / 64] >> context % 64 & 1;
}

/** The time in the contexts that two sets share. */
double contexts_shared_ns(const struct model *model, const uint64_t *some, const uint64_t *others);

#endif
