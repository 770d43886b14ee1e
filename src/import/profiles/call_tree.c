#include "import/profiles/call_tree.h"

void call_tree_deinit(struct call_tree *tree)
{
	lvr_map_deinit(&tree->nodes);
	free(tree->path.items);
}

struct call_node *call_tree_node(struct call_tree *tree, struct store *store, uint64_t id)
{
	uint32_t known = tree->nodes.count;
	struct call_node *node = MAP_ADD(&tree->nodes, struct call_node, id);
	must(node);
	store->held_bytes += (tree->nodes.count - known) * sizeof(*node);
	return node;
}

uint32_t call_tree_stack(struct call_tree *tree, struct store *store, uint64_t id)
{
	struct call_node *node = MAP_FIND(&tree->nodes, struct call_node, id);
	while (node && node->state == CALL_UNPLACED) {
		node->state = CALL_PLACING;
		VECTOR_PUSH(&tree->path, node);
		node = node->has_caller ? MAP_FIND(&tree->nodes, struct call_node, node->caller) :
					  NULL;
	}
	uint32_t stack = node ? node->stack : 0;
	while (tree->path.count) {
		node = tree->path.items[--tree->path.count];
		stack = node->stack =
			node->has_frame ? samples_call(store, stack, node->frame) : stack;
		node->state = CALL_PLACED;
	}
	return stack;
}
