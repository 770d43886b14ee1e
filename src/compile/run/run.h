/* Builds a project with tracing on, and its baseline if there is one. */
#ifndef LEVER_COMPILE_RUN_RUN_H
#define LEVER_COMPILE_RUN_RUN_H

#include "compile/run/preset.h"

#include <stdint.h>
#include <string.h>

#define BUILD_HEADERS_TARGET "lever_headers"
// Within a build folder, but not in CMakeFiles, which people remove while they keep the cache.
#define BUILD_HOOK_FOLDER ".lever"

/** Where one side is built. Paths are resolved. Starts zeroed. */
struct build_side {
	char *root; // Its checkout.
	char *source; // The folder for CMake, or to run the command in.
	char *build_dir;
	struct build_preset preset;
	const char *scratch; // Only for a baseline: all that it writes belongs in here.
};

struct build_recipe {
	const char *preset; // May be NULL.
	struct strings cmake_options, targets;
	struct strings headers; // Globs, relative to the source folder.
	const char *headers_language; // "c", "c++", "cuda" or NULL.
	struct strings command; // Instead of CMake, if it has any words.
	const char *clean; // A line for the shell, to run before the command; may be NULL.
	const char *baseline_ref; // May be NULL.
	uint64_t repeats, jobs, granularity;
	bool skip_configure;

	struct build_side current;
	char *home; // The build folder that the user knows. If it is theirs, lever builds in
		    // `output`.
	char *output; // The folder compile_time, within that.
	char *cache; // The text of its CMakeCache.txt before this run; or NULL.
	void (*announce)(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
};

void build_recipe_deinit(struct build_recipe *recipe);

/** Whether CMake builds apart from `home`, and so leaves the user's files there alone. */
static inline bool build_recipe_is_apart(const struct build_recipe *recipe)
{
	return strcmp(recipe->home, recipe->current.build_dir) != 0;
}

/** Fill in `current`, `home`, `output` and `cache`. `build_dir` may be NULL. */
struct error *build_recipe_locate(struct build_recipe *recipe, const char *source,
				  const char *build_dir);

/** Leaves the traces in `output`. Those of an earlier run stay until these are all there. */
struct error *build_recipe_run(const struct build_recipe *recipe);

// These two are in seed.c. They set a side up as the user's build folder is.

/** A word for CMake, with paths into the user's tree led into the baseline's. To be freed. */
char *build_seed_option(const struct build_recipe *recipe, const struct build_side *baseline,
			const char *word);

/** Write a script for `cmake -C`. `*ret_generator` is to be freed, and may be NULL. */
struct error *build_seed_write(const struct build_recipe *recipe, const struct build_side *side,
			       const char *path, char **ret_generator);

// These two are in cmake.c. `environment` is what the compilers are to be run in.

struct error *build_cmake_configure(const struct build_recipe *recipe,
				    const struct build_side *side, struct strings *environment);
struct error *build_cmake_build(const struct build_recipe *recipe, const struct build_side *side,
				struct strings *environment);

#endif
