/* Names files so that two checkouts of a project agree on them. */
#ifndef LEVER_COMPILE_NAMER_H
#define LEVER_COMPILE_NAMER_H

#include "compile/trace.h"

/** Where a build took place. Both are resolved. */
struct build_place {
	const char *root;
	const char *build_dir; // May be NULL.
};

/** Remembers what the file system said. Starts zeroed but for `place`. One to a thread. */
struct build_namer {
	struct build_place place;
	struct intern asked, answers;
	VECTOR(uint32_t) answer_to;
};

void build_namer_deinit(struct build_namer *namer);

// What these return lasts until the next call, has a NUL after it, and may be `path` itself.

/** Of an absolute path. */
struct str build_namer_resolve(struct build_namer *namer, struct str path);

/** CCCL's rule: an absolute path within the root becomes relative to it, and any other stays. */
struct str build_namer_relative(struct build_namer *namer, struct str path);

/** One name for each file, whichever way it was reached. `directory` may be NULL. */
struct str build_namer_canonical(struct build_namer *namer, struct str path, const char *directory);

/** What a generated one-include source stands for, such as "cuda/std/array"; else all of it. */
struct str build_header_of(struct str source);

#endif
