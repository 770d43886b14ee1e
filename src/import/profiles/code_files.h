/*
 * Names the code in a profile that has only addresses, from the programs and libraries on this
 * machine. A function is a symbol, as in perf's reports: what is inlined counts as its caller.
 */
#ifndef LEVER_IMPORT_PROFILES_CODE_FILES_H
#define LEVER_IMPORT_PROFILES_CODE_FILES_H

#include "import/profiles/samples.h"
#include "runtime/shm/code_tables.h"
#include "symbols/module.h"

#define BUILD_ID_MAX 64

struct build_id {
	char bytes[BUILD_ID_MAX];
	size_t size; // 0 if it is unknown.
};

struct profiled_file {
	uint32_t path; // A string of the store.
	struct build_id build_id;
	uint64_t code_end; // If not 0: the offset at which its code ended, give or take a page.
	bool is_opened;
	struct symbol_module module;
	struct map places, functions;
};

/** Starts zeroed, but for the first three. */
struct code_files {
	struct store *store;
	// With no build id, a file is taken to be the same if it is no newer, and this is the host.
	int64_t recorded_at;
	bool is_other_host;

	struct intern keys;
	VECTOR(struct profiled_file *) files;
};

/** It warns of the files that were needed and could not be used. */
void code_files_deinit(struct code_files *files);

/** When an input was written, in nanoseconds. For a pipe that is unknown, and any file will do. */
int64_t input_written_at(const struct input *input);

/** Nothing is read until it is needed. The result lasts as long as `files`. */
struct profiled_file *code_files_add(struct code_files *files, struct str path, struct build_id id);

/** The frame for an offset in a file, but for a caller. */
struct stack_frame code_files_frame(struct code_files *files, struct profiled_file *file,
				    uint64_t offset);

/** How to find the caller from there. */
struct rule code_files_rule(struct code_files *files, struct profiled_file *file, uint64_t offset);

/** From its hex digits. */
struct build_id build_id_parse(struct str text);

/** Where perf keeps its copy of a build, as the file `name`. To be freed. */
char *build_id_cache_path(const struct build_id *id, const char *name);

#endif
