/* An array of numbers in which the first that is small enough is found in logarithmic time. */
#ifndef LEVER_UTIL_MIN_TREE_H
#define LEVER_UTIL_MIN_TREE_H

#include <stddef.h>
#include <stdint.h>

/** Starts zeroed. A number that was never set is INT64_MAX. */
struct min_tree {
	int64_t *nodes; // Node i is the least of nodes 2i and 2i + 1. The array begins at `leaves`.
	size_t leaves; // A power of 2.
};

/** It is then as new. */
void min_tree_deinit(struct min_tree *tree);

void min_tree_set(struct min_tree *tree, size_t index, int64_t value);

/** The first index from `from` on whose number is at most `limit`, or SIZE_MAX. */
size_t min_tree_find(const struct min_tree *tree, size_t from, int64_t limit);

#endif
