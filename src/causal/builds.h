/* Which runs were of the same build of a program. Only those are pooled. */
#ifndef LEVER_CAUSAL_BUILDS_H
#define LEVER_CAUSAL_BUILDS_H

#include "util/memory.h"

#include <stdint.h>

/** Both are hashes of 48 bits, which a double holds. A program's name does not matter, and is 0. */
struct program_file {
	uint64_t name, code;
};

/** The files in scope that a run was seen to use. Starts zeroed; Coz's profiles leave it so. */
struct program_build {
	VECTOR(struct program_file)
	files; // In order of name and then code, so programs come first.
};

struct program_builds {
	struct program_build *items;
	size_t count, capacity;
};

void program_build_deinit(struct program_build *build);
void program_builds_deinit(struct program_builds *builds);

void program_build_add(struct program_build *build, struct program_file file);

/** Add the files that program_build_list() gave. False if the text is anything else. */
bool program_build_add_listed(struct program_build *build, const char *text);

/** All files but the first, as "NAME:CODE,..." in hex; or NULL if there is none. To be freed. */
char *program_build_list(const struct program_build *build);

/**
 * The number of the latest build that `run` agrees with, which takes on its files; or of a new one.
 * Two agree if one has all the other's programs, and no library differs. A library that only one
 * has says nothing, as it may have gone without a sample in the other.
 */
uint32_t program_builds_join(struct program_builds *builds, const struct program_build *run);

#endif
