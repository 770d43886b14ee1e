/* A temporary checkout of another commit. The user's files, index and branch are never touched. */
#ifndef LEVER_COMPILE_RUN_WORKTREE_H
#define LEVER_COMPILE_RUN_WORKTREE_H

#include "util/error.h"

/** Starts zeroed. */
struct build_worktree {
	char *repository;
	char *scratch; // Holds the checkout, and anything else that should go with it.
	char *path;
};

/** Whether or not this fails, call build_worktree_remove(). */
struct error *build_worktree_create(struct build_worktree *worktree, const char *repository,
				    const char *ref);

/** Does nothing to one that is zeroed. */
struct error *build_worktree_remove(struct build_worktree *worktree);

#endif
