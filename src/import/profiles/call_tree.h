/* Frames that name their callers by id, and may be listed in any order. */
#ifndef LEVER_IMPORT_PROFILES_CALL_TREE_H
#define LEVER_IMPORT_PROFILES_CALL_TREE_H

#include "import/profiles/samples.h"

struct call_node {
	uint64_t id, caller;
	bool has_caller;
	bool has_frame; // A root that stands for no code has none.
	enum __attribute__((packed)) { CALL_UNPLACED, CALL_PLACING, CALL_PLACED } state;
	struct stack_frame frame;
	uint32_t stack;
};

/** Starts zeroed. */
struct call_tree {
	struct map nodes;
	VECTOR(struct call_node *) path;
};

void call_tree_deinit(struct call_tree *tree);

/** It adds one if the id is new. The result holds until the next is added. */
struct call_node *call_tree_node(struct call_tree *tree, struct store *store, uint64_t id);

/** A node's stack, once all are known; or 0. Callers that lead in a circle are left out. */
uint32_t call_tree_stack(struct call_tree *tree, struct store *store, uint64_t id);

#endif
