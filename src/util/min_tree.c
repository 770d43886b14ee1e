#include "util/min_tree.h"

#include "util/memory.h"
#include "util/nomalloc/sys.h"

void min_tree_deinit(struct min_tree *tree)
{
	free(tree->nodes);
	*tree = (struct min_tree){ 0 };
}

static void grow(struct min_tree *tree)
{
	size_t leaves = tree->leaves ? 2 * tree->leaves : 1;
	int64_t *nodes = allocate(2 * leaves, sizeof(*nodes));
	for (size_t i = 0; i < leaves; i++)
		nodes[leaves + i] = i < tree->leaves ? tree->nodes[tree->leaves + i] : INT64_MAX;
	for (size_t i = leaves - 1; i > 0; i--)
		nodes[i] = LESSER(nodes[2 * i], nodes[2 * i + 1]);
	free(tree->nodes);
	*tree = (struct min_tree){ nodes, leaves };
}

void min_tree_set(struct min_tree *tree, size_t index, int64_t value)
{
	while (index >= tree->leaves)
		grow(tree);
	size_t i = tree->leaves + index;
	tree->nodes[i] = value;
	while ((i /= 2) > 0)
		tree->nodes[i] = LESSER(tree->nodes[2 * i], tree->nodes[2 * i + 1]);
}

size_t min_tree_find(const struct min_tree *tree, size_t from, int64_t limit)
{
	if (from >= tree->leaves)
		return SIZE_MAX;
	// Rightwards through ever larger subtrees, until one holds such a number; then down.
	size_t i = tree->leaves + from;
	while (tree->nodes[i] > limit) {
		while (i % 2 == 1)
			i /= 2;
		if (i++ == 0)
			return SIZE_MAX;
	}
	while (i < tree->leaves)
		i = tree->nodes[2 * i] <= limit ? 2 * i : 2 * i + 1;
	return i - tree->leaves;
}
