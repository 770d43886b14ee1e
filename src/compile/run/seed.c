/* lever's own build folders are configured as the user's was, to measure the same build. */
#include "compile/file.h"
#include "compile/run/run.h"
#include "util/path.h"
#include "util/pattern.h"

struct trees {
	const char *current, *baseline;
};

/** Such as a toolchain or a dependency that is not committed. Both sides read the same one. */
static bool only_current_has(const char *within, const void *context)
{
	const struct trees *trees = context;
	return path_has(trees->current, within) && !path_has(trees->baseline, within);
}

char *build_seed_option(const struct build_recipe *recipe, const struct build_side *baseline,
			const char *word)
{
	static const char *const outputs[] = { "*OUT*=*", "*INSTALL*=*", "*BINARY*=*",
					       "*FETCHCONTENT_BASE_DIR*=*", NULL };
	const struct trees trees = { recipe->current.root, baseline->root };
	if (!globs_match(word, outputs))
		return path_rebase(word, trees.current, trees.baseline, only_current_has, &trees);
	AUTO_FREE char *moved = path_rebase(word, trees.current, trees.baseline, NULL, NULL);
	return path_within(recipe->home, trees.current) ?
		       format("%s", moved) :
		       path_rebase(moved, recipe->home, baseline->build_dir, NULL, NULL);
}

static bool names_folder(const char *value, const char *folder)
{
	AUTO_FREE char *without = path_rebase(value, folder, "", NULL, NULL);
	return strcmp(without, value) != 0 || strstr(value, folder);
}

/** `entry` is NAME:TYPE=VALUE. */
static bool is_handed_on(const struct build_recipe *recipe, const struct build_side *side,
			 const char *entry)
{
	static const char *const never[] = { "*:INTERNAL=*",
					     "*:STATIC=*",
					     "*NOTFOUND",
					     "*OUT*=/*",
					     "CMAKE_PROJECT_INCLUDE:*lever/hook.cmake",
					     NULL };
	static const char *const chosen[] = { "*_ROOT:*",
					      "CMAKE_*_COMPILER*",
					      "CMAKE_*_FLAGS*",
					      "CMAKE_MAKE_PROGRAM:*",
					      "CMAKE_TOOLCHAIN_FILE:*",
					      "CMAKE_PREFIX_PATH:*",
					      "CMAKE_MODULE_PATH:*",
					      "*_PROJECT_*INCLUDE*",
					      NULL };
	// Any other path into the user's folders may be one to write to.
	return !globs_match(entry, never) &&
	       (globs_match(entry, chosen) ||
		(!(side->scratch && names_folder(entry, recipe->current.root)) &&
		 !names_folder(entry, recipe->home)));
}

struct error *build_seed_write(const struct build_recipe *recipe, const struct build_side *side,
			       const char *path, char **ret_generator)
{
	static const char generator[] = "CMAKE_GENERATOR:INTERNAL=";
	CLEANUP(memory_out_deinit) struct memory_out script;
	memory_out_init(&script);
	AUTO_FREE char *cache = format("%s", recipe->cache);
	for (char *rest = cache, *line; (line = document_next_line(&rest));) {
		if (!*ret_generator && strncmp(line, generator, sizeof(generator) - 1) == 0)
			*ret_generator = format("%s", line + sizeof(generator) - 1);
		if (strchr("#/\"", *line) || !is_handed_on(recipe, side, line))
			continue;
		AUTO_FREE char *name =
			side->scratch ? build_seed_option(recipe, side, line) : format("%s", line);
		char *type = strchr(name, ':'), *value = type ? strchr(type, '=') : NULL;
		if (!value)
			continue;
		*type++ = *value++ = '\0';
		// CMake quotes a value that ends in a blank.
		size_t size = strlen(value);
		if (size > 1 && value[0] == '\'' && value[size - 1] == '\'') {
			value[size - 1] = '\0';
			value++;
		}
		AUTO_FREE char *command =
			format("set([====[%s]====] [====[%s]====] CACHE %s \"\")\n", name, value,
			       strcmp(type, "UNINITIALIZED") == 0 ? "STRING" : type);
		out_text(&script.out, command);
	}
	return build_file_write(path, memory_out_get(&script));
}
