/* The code that samples land in: its files, and a number for each line, function and place. */
#ifndef LEVER_PROFILE_CODE_INDEX_H
#define LEVER_PROFILE_CODE_INDEX_H

#include "profile/target.h"
#include "runtime/shm/sampler_shm.h"
#include "symbols/lines.h"
#include "trace/table.h"

/** Which code is worth experiments. Patterns have % for any text. It is all borrowed. */
struct scope_options {
	const struct strings *binaries; // With none: programs, and libraries but for the system's.
	const struct strings *sources; // With none: all but the system's headers.
	struct source_line fixed_line;
	const char *fixed_function;
	bool functions_only;
};

struct atlas_target {
	enum target_kind kind;
	char *name; // Of a function. NULL while nothing has matched TARGET_FIXED.
	char *file; // Or NULL.
	uint32_t line;
	bool in_scope;
};

struct atlas_module {
	struct symbol_module symbols;
	char *path; // NULL until it is loaded.
	bool in_scope, is_ours;
};

struct atlas {
	struct scope_options scope;
	struct board *board;
	struct atlas_module *modules; // As on the board.
	struct intern target_keys;
	VECTOR(struct atlas_target) targets;
	struct intern places; // The board has a copy, which the program could change.
	uint32_t table_bytes;
	uint32_t requests_done;
	char *also_fixed; // A second thing that the fixed target matched, or NULL.
	bool full; // Some code got no tables.
};

void atlas_init(struct atlas *atlas, struct board *board, struct scope_options scope);
void atlas_deinit(struct atlas *atlas);

/** Make the tables that have been asked for. */
void atlas_serve(struct atlas *atlas);

/** NULL if no agent has announced it. */
struct atlas_module *atlas_module(struct atlas *atlas, uint32_t number);

/** A hash of the builds of the files in scope whose lines have been read. It fits in a double. */
uint64_t atlas_build(const struct atlas *atlas);

/** An empty one for a number that is no place. */
struct place atlas_place(const struct atlas *atlas, uint32_t number);

/** A target's number. Its strings are copied. */
uint32_t atlas_add(struct atlas *atlas, struct atlas_target target, bool is_fixed);

/** The number of a target that has only a name. */
uint32_t atlas_name(struct atlas *atlas, enum target_kind kind, const char *name, bool in_scope);

#endif
