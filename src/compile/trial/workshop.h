/*
 * The temporary folder in which edits are tried. Compilers run there and write there. They read the
 * user's files, or copies of them if any is to be edited.
 */
#ifndef LEVER_COMPILE_TRIAL_WORKSHOP_H
#define LEVER_COMPILE_TRIAL_WORKSHOP_H

#include "compile/advice/edits.h"

/** Whose files a compiler reads. A copy of /a/b is at FOLDER/old/a/b or FOLDER/new/a/b. */
enum tree { TREE_USERS, TREE_OLD, TREE_NEW, TREES };

/** Starts zeroed. */
struct workshop {
	const struct build_whatif *whatif;
	char *folder;
	char *trees[TREES]; // What comes before an absolute path.
	size_t jobs;
	int64_t spent_ns, budget_ns; // CPU time of the compilers.
	unsigned names; // Given out so far.
	struct intern paths; // Of the build's files.
	whatif_numbers files; // By path.
	struct intern copied; // Paths of files and folders.
	struct fingerprint **fingerprints; // By unit, once they are taken.
};

/** Interrupts are held back until workshop_close(), which is to be called even if this fails. */
struct error *workshop_open(struct workshop *workshop, const struct build_whatif *whatif,
			    size_t jobs, int64_t budget_ns);
void workshop_close(struct workshop *workshop);

/** The CPU time that the budget has left. */
double workshop_left(const struct workshop *workshop);

/** A new name in the folder. To be freed. */
char *workshop_name(struct workshop *workshop, const char *ending);

/** The build's file at a path that a compiler printed, or BUILD_NONE; and the tree that it is in.
 */
uint32_t workshop_find(const struct workshop *workshop, const char *path, enum tree *ret_tree);

/** Text from a compiler, with the user's names for the files. To be freed. */
char *workshop_retell(const struct workshop *workshop, const char *text);

/**
 * Run a compiler, from any thread. Returns its CPU time, or -1 if it fails. `*ret_output`, if asked
 * for, is all that it printed, and is to be freed.
 */
int64_t workshop_run(struct workshop *workshop, struct strings *words, char **ret_output);

/** The same, to compile a unit as it is in a tree. */
int64_t workshop_compile(struct workshop *workshop, const struct whatif_unit *unit, enum tree tree,
			 const char *object, char **ret_output);

/** Write a new source, in a unit's language, and return its name. To be freed. */
char *workshop_write_source(struct workshop *workshop, const struct whatif_unit *unit,
			    const char *text);

// These are in commands.c.

/** Add the folders that a unit's options name for includes, resolved. */
void workshop_include_folders(const struct whatif_unit *unit, struct strings *ret);

/** Whether a unit reads this folder or file from the copies, when it uses them. */
bool workshop_is_copied(const struct build_whatif *whatif, const struct whatif_unit *unit,
			const char *path);

/**
 * Add the unit's compiler and options, with no source or output, as they must be to run in the
 * workshop. On copies there is no precompiled header, and no link-time optimisation.
 */
void workshop_options(const struct workshop *workshop, const struct whatif_unit *unit,
		      enum tree tree, struct strings *ret);

/** Whether that makes it do other work on copies than it did in the build. */
bool workshop_differs_on_copies(const struct whatif_unit *unit);

// These are in copies.c.

/** Put all that a unit needs in both trees of copies. */
struct error *workshop_copy_unit(struct workshop *workshop, const struct whatif_unit *unit);

/** Give TREE_NEW the files that an edit changes; or, to `undo` that, as they were. */
struct error *workshop_apply(struct workshop *workshop, const struct whatif_edit *edit, bool undo);

#endif
