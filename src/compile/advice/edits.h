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

struct whatif_edit {
	enum whatif_action action;
	char *target;
	// To remove includes.
	whatif_include_list cuts;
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
};

/** Starts zeroed. */
typedef VECTOR(struct whatif_edit) whatif_edit_list;

struct whatif_edit whatif_edit_blank(enum whatif_action action);
void whatif_edit_deinit(struct whatif_edit *edit);
void whatif_edits_deinit(whatif_edit_list *edits);
void whatif_edit_add_part(struct whatif_edit *edit, uint32_t unit, double cpu);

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

void precompile_suggest(const struct build_whatif *whatif, whatif_edit_list *ret);
struct error *precompile_ask(const struct build_whatif *whatif, const struct strings *names,
			     whatif_edit_list *ret);
void precompile_estimate(const struct build_whatif *whatif, struct whatif_edit *edit);
/** Choose its headers for its units. */
void precompile_choose(const struct build_whatif *whatif, struct whatif_edit *edit, bool with_own);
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
