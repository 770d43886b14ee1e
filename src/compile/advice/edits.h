/* The edits that `whatif` weighs, and the CPU time that each would save. docs/builds.md has
 * the model. Times are nanoseconds. */
#ifndef LEVER_COMPILE_ADVICE_EDITS_H
#define LEVER_COMPILE_ADVICE_EDITS_H

#include "compile/advice/whatif.h"

enum whatif_action {
	ACTION_REMOVE_INCLUDE,
	ACTION_PRECOMPILE,
	ACTION_SPLIT,
	ACTION_UNITY,
	ACTIONS,
};

extern const char *const whatif_action_names[ACTIONS];

/** Sources to a unity file. It is CMake's default. */
#define UNITY_BATCH 8

struct whatif_include {
	uint32_t file, header;
	uint32_t line; // Where it is.
};

typedef VECTOR(struct whatif_include) whatif_include_list;

/** An include that a file needs once another has gone. */
struct whatif_addition {
	uint32_t file, header;
	uint32_t line; // It goes before this one.
	char *name; // As it is written, with its <> or "".
};

enum whatif_outcome {
	EDIT_UNTRIED,
	EDIT_COMPILES, // And to the same program.
	EDIT_FAILS,
};

struct whatif_edit {
	enum whatif_action action;
	char *target;
	// To remove includes.
	whatif_include_list cuts;
	VECTOR(struct whatif_addition) additions;
	whatif_numbers headers; // To precompile, in order.
	// To precompile or to merge: the targets, their units that take part, and those that must
	// not.
	whatif_numbers targets, units, skipped;

	VECTOR(struct whatif_part {
		uint32_t unit;
		double cpu;
	}) parts;
	double once; // What it costs besides: to compile the precompiled header.
	double traced; // What the traces charge the target with.
	double cpu, wall; // Net. The second is NaN until it is simulated.

	bool asked; // The user named it.

	enum whatif_outcome outcome;
	char *problem; // Why it fails, or could not be tried; or NULL.
	size_t timed_units; // That were compiled with and without it, to correct `cpu`.
	// From `whatif --try`.
	bool just_tried;
	double measured; // NaN unless it compiles.
	char *patch; // Or NULL.
};

/** Starts zeroed. */
typedef VECTOR(struct whatif_edit) whatif_edit_list;

struct whatif_edit whatif_edit_blank(enum whatif_action action);
void whatif_edit_deinit(struct whatif_edit *edit);
void whatif_edits_deinit(whatif_edit_list *edits);
void whatif_edit_add_part(struct whatif_edit *edit, uint32_t unit, double cpu);

/** Work its savings out afresh, after a change to what it does. Not for a split. */
void whatif_edit_estimate(const struct build_whatif *whatif, struct whatif_edit *edit);

/** Make `cpu` its saving, and share the difference out among its parts. */
void whatif_edit_correct(const struct build_whatif *whatif, struct whatif_edit *edit, double cpu);

/** Move one of its `units` to `skipped`. */
void whatif_edit_skip(struct whatif_edit *edit, uint32_t unit);

/** Every edit that lever can think of. */
void build_whatif_suggest(const struct build_whatif *whatif, whatif_edit_list *ret);

/**
 * What the user asks about. `names` are "FILE:HEADER" pairs, headers, a unit or a target. The end
 * of a path will do.
 */
struct error *build_whatif_ask(const struct build_whatif *whatif, enum whatif_action action,
			       const struct strings *names, whatif_edit_list *ret);

/** Whether `typed`, less any <> or "", is the last components of `name`, or the other way round. */
bool whatif_is_named(const char *name, struct str typed);

// Each action has a file of its own, with these.

void removal_suggest(const struct build_whatif *whatif, whatif_edit_list *ret);
struct error *removal_ask(const struct build_whatif *whatif, const struct strings *pairs,
			  whatif_edit_list *ret);
void removal_estimate(const struct build_whatif *whatif, struct whatif_edit *edit);
/** For each node of a unit's graph, whether it would still be read. To be freed. */
bool *removal_kept(const struct build_reach *reach, const struct whatif_edit *edit);
/** Whether it removes an include such as list.cpp's of list.h, which is surely needed. */
bool removal_is_of_own_header(const struct build_whatif *whatif, const struct whatif_edit *edit);

void precompile_suggest(const struct build_whatif *whatif, whatif_edit_list *ret);
struct error *precompile_ask(const struct build_whatif *whatif, const struct strings *names,
			     whatif_edit_list *ret);
void precompile_estimate(const struct build_whatif *whatif, struct whatif_edit *edit);
/** Choose its headers for its units. */
void precompile_choose(const struct build_whatif *whatif, struct whatif_edit *edit, bool with_own);
/** Name it after its headers, and after its target if the build has several. */
void precompile_name(const struct build_whatif *whatif, struct whatif_edit *edit);
/** For each file, whether it would be in the precompiled header. To be freed. */
bool *precompile_contents(const struct build_whatif *whatif, const struct whatif_edit *edit);

void unity_suggest(const struct build_whatif *whatif, whatif_edit_list *ret);
struct error *unity_ask(const struct build_whatif *whatif, const char *target,
			whatif_edit_list *ret);
void unity_estimate(const struct build_whatif *whatif, struct whatif_edit *edit);
/** How many of its units, from the one at `first` on, share a unity file. */
size_t unity_batch_size(const struct build_whatif *whatif, const struct whatif_edit *edit,
			size_t first);

/** In project.c: the options that most of a target's sources in a language have, or BUILD_NONE. */
uint32_t whatif_usual_flags(const struct build_whatif *whatif, const struct whatif_target *target,
			    const char *language);

#endif
