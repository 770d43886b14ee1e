/* The code that samples land in: its files, and a number for each line, function and place. */
#ifndef LEVER_PROFILE_CODE_INDEX_H
#define LEVER_PROFILE_CODE_INDEX_H

#include "profile/target.h"
#include "runtime/shm/frame_step.h"
#include "symbols/lines.h"
#include "symbols/perf_map.h"
#include "trace/table.h"

/** Which code is worth experiments. Patterns have % for any text. It is all borrowed. */
struct scope_options {
	const struct strings *binaries; // With none: programs, and libraries but for the system's.
	const struct strings *sources; // With none: all but the system's headers.
	struct source_line fixed_line;
	const char *fixed_function;
	bool describes_all; // For a profile: every line is a target, and each module has its own.
};

struct code_target {
	enum target_kind kind;
	char *name; // Of a function. NULL while nothing has matched TARGET_FIXED.
	char *file; // Or NULL.
	uint32_t line;
	bool in_scope;
	const char *module; // Of a function, with `describes_all`: the path. Borrowed.
	struct code_module *unnamed_in; // Of a function that no symbol names; else NULL.
};

struct code_module {
	struct symbol_module symbols;
	char *path; // NULL until it is loaded.
	bool in_scope, is_ours, has_libc;
	uint64_t unnamed_samples;
};

struct code_index {
	struct scope_options scope;
	struct sampler_shm *shm;
	struct code_module *modules; // As in the shared memory.
	struct intern target_keys;
	VECTOR(struct code_target) targets;
	struct intern places; // The shared memory has a copy, which the program could change.
	struct perf_maps perf_maps;
	uint64_t samples; // As code_gaps.h has counted them.
	uint32_t table_bytes;
	uint32_t requests_done;
	char *also_fixed; // A second thing that the fixed target matched, or NULL.
	bool full; // Some code got no tables.
};

void code_index_init(struct code_index *code, struct sampler_shm *shm, struct scope_options scope);
void code_index_deinit(struct code_index *code);

/** Make the tables that have been asked for. */
void code_index_serve(struct code_index *code);

/**
 * Add a module, as an agent would, unless one has this `key`. With a NULL `build_id`, any build
 * will do. Returns its number, or SLOT_NONE.
 */
uint32_t code_index_announce(struct code_index *code, uint64_t key, const char *path,
			     const struct str *build_id, bool is_program);

/** What is at an address, as linked, of a module or of SLOT_NONE. It makes the tables if need be.
 */
struct code_facts code_index_look_up(struct code_index *code, uint32_t module, uint64_t address);

/** The tables for a chunk_key(), which it makes if need be; or NULL. */
const struct chunk *code_index_chunk(struct code_index *code, uint64_t key);

/** The place of code that is in no file, by the name that its JIT compiler gave it; or 0. */
uint32_t code_index_look_up_jit(struct code_index *code, uint32_t pid, uint64_t address);

/** A place from an agent, which has only a number for code that is in no file. */
uint32_t code_index_resolve(struct code_index *code, uint32_t place);

/** NULL if no agent has announced it. */
struct code_module *code_index_module(struct code_index *code, uint32_t number);

/** An empty one for a number that is no place. */
struct place code_index_place(const struct code_index *code, uint32_t number);

/** A target's number. Its strings are copied. */
uint32_t code_index_add(struct code_index *code, struct code_target target, bool is_fixed);

/** The number of a target that has only a name. */
uint32_t code_index_name(struct code_index *code, enum target_kind kind, const char *name,
			 bool in_scope);

#endif
