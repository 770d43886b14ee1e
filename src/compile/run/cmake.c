#include "compile/agent/compiler.h"
#include "compile/file.h"
#include "compile/run/process.h"
#include "compile/run/run.h"
#include "record/child.h"
#include "util/path.h"

#include <fnmatch.h>

// It stays in the folder's commands, so outside `lever build run` it must do without lever.
static const char launcher_script[] =
	"[ -n \"$" BUILD_ENV_TRACES "\" ] || exec \"$@\"\n"
	"exec \"$" BUILD_ENV_LAUNCHER "\" " BUILD_LAUNCH_WORD " \"$@\"\n";

// For `cmake -C`, just before the hook takes the place of the user's own include. In a folder
// that has been configured before, having none means that the user took it out.
static const char chain_script[] =
	"if(NOT CMAKE_PROJECT_INCLUDE MATCHES \"lever/hook[.]cmake$\")\n"
	"  if(DEFINED CMAKE_PROJECT_INCLUDE OR DEFINED CMAKE_CACHEFILE_DIR)\n"
	"    set(LEVER_PROJECT_INCLUDE \"${CMAKE_PROJECT_INCLUDE}\" CACHE STRING\n"
	"      \"What CMAKE_PROJECT_INCLUDE was before 'lever build run'\" FORCE)\n"
	"  endif()\n"
	"endif()\n";

// CMake reads this after each project(). Once the whole project has been read, it puts the launcher
// before any other that a target has.
static const char hook_script[] =
	"foreach(lever_include IN LISTS LEVER_PROJECT_INCLUDE)\n"
	"  include(\"${lever_include}\")\n"
	"endforeach()\n"
	"get_property(lever_hooked GLOBAL PROPERTY lever_hooked)\n"
	"get_property(lever_probing GLOBAL PROPERTY IN_TRY_COMPILE)\n"
	"if(lever_hooked OR lever_probing OR NOT EXISTS \"${lever_path}\")\n"
	"  return()\n"
	"endif()\n"
	"if(CMAKE_VERSION VERSION_LESS 3.19)\n"
	"  message(FATAL_ERROR \"lever needs CMake 3.19; or use 'lever build run -- COMMAND'\")\n"
	"endif()\n"
	"set_property(GLOBAL PROPERTY lever_hooked TRUE)\n"
	"if(lever_headers)\n"
	"  get_property(lever_languages GLOBAL PROPERTY ENABLED_LANGUAGES)\n"
	"  if(lever_language)\n"
	"    enable_language(${lever_language})\n"
	"  elseif(NOT \";${lever_languages};\" MATCHES \";(C|CXX|CUDA);\")\n"
	"    enable_language(CXX)\n"
	"  endif()\n"
	"  if(NOT lever_language AND \"${lever_headers};\" MATCHES \"[.]cuh;\")\n"
	"    enable_language(CUDA)\n"
	"  endif()\n"
	"endif()\n"
	"\n"
	"function(lever_find_targets folder)\n"
	"  get_property(own DIRECTORY \"${folder}\" PROPERTY BUILDSYSTEM_TARGETS)\n"
	"  get_property(below DIRECTORY \"${folder}\" PROPERTY SUBDIRECTORIES)\n"
	"  set_property(GLOBAL APPEND PROPERTY lever_targets ${own})\n"
	"  foreach(each IN LISTS below)\n"
	"    lever_find_targets(\"${each}\")\n"
	"  endforeach()\n"
	"endfunction()\n"
	"cmake_language(DEFER DIRECTORY \"${CMAKE_SOURCE_DIR}\" CALL\n"
	"  include \"${CMAKE_BINARY_DIR}/" BUILD_HOOK_FOLDER "/targets.cmake\")\n";

// A header is compiled as its users would compile it: with what the project's libraries export.
static const char targets_script[] =
	"lever_find_targets(\"${CMAKE_SOURCE_DIR}\")\n"
	"get_property(lever_targets GLOBAL PROPERTY lever_targets)\n"
	"get_property(lever_languages GLOBAL PROPERTY ENABLED_LANGUAGES)\n"
	"if(lever_headers)\n"
	"  add_library(" BUILD_HEADERS_TARGET " OBJECT EXCLUDE_FROM_ALL)\n"
	"  foreach(header IN LISTS lever_headers)\n"
	"    set(language \"${lever_language}\")\n"
	"    if(NOT language AND header MATCHES \"[.]cuh$\")\n"
	"      set(language CUDA)\n"
	"    endif()\n"
	"    foreach(enabled CXX CUDA C)\n"
	"      if(NOT language AND \";${lever_languages};\" MATCHES \";${enabled};\")\n"
	"        set(language ${enabled})\n"
	"      endif()\n"
	"    endforeach()\n"
	"    set(lever_suffix_C c)\n"
	"    set(lever_suffix_CXX cpp)\n"
	"    set(lever_suffix_CUDA cu)\n"
	"    set(source \"${CMAKE_BINARY_DIR}/headers/" BUILD_HEADERS_TARGET
	"/${header}.${lever_suffix_${language}}\")\n"
	"    file(WRITE \"${source}\" \"#include \\\"${lever_source}/${header}\\\"\\n\")\n"
	"    target_sources(" BUILD_HEADERS_TARGET " PRIVATE \"${source}\")\n"
	"  endforeach()\n"
	"  foreach(target IN LISTS lever_targets)\n"
	"    get_property(type TARGET ${target} PROPERTY TYPE)\n"
	"    if(type MATCHES \"_LIBRARY$\")\n"
	"      foreach(what INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FEATURES)\n"
	"        set_property(TARGET " BUILD_HEADERS_TARGET " APPEND PROPERTY ${what}\n"
	"          \"$<TARGET_PROPERTY:${target},INTERFACE_${what}>\")\n"
	"      endforeach()\n"
	"    endif()\n"
	"  endforeach()\n"
	"  target_include_directories(" BUILD_HEADERS_TARGET " PRIVATE ${lever_folders})\n"
	"  list(APPEND lever_targets " BUILD_HEADERS_TARGET ")\n"
	"endif()\n"
	"foreach(target IN LISTS lever_targets)\n"
	"  get_property(type TARGET ${target} PROPERTY TYPE)\n"
	"  if(NOT type MATCHES \"INTERFACE|UTILITY\")\n"
	"    foreach(language C CXX CUDA OBJC OBJCXX Fortran)\n"
	"      get_property(own TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)\n"
	"      set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER\n"
	"        /bin/sh \"${lever_path}\" ${own})\n"
	"    endforeach()\n"
	"  endif()\n"
	"endforeach()\n";

static const char bare_project[] = "cmake_minimum_required(VERSION 3.19)\n"
				   "project(headers LANGUAGES NONE)\n";

/** Append to a CMake list. */
static void put_item(struct out *out, const char *variable, const char *value)
{
	AUTO_FREE char *line = format("list(APPEND %s [====[%s]====])\n", variable, value);
	out_text(out, line);
}

/** As in a shell, but "**" stands for any number of folders. */
static bool matches(const char *glob, const char *path)
{
	const char *stars = strstr(glob, "**");
	if (!stars)
		return fnmatch(glob, path, FNM_PATHNAME | FNM_PERIOD) == 0;
	AUTO_FREE char *head = format("%.*s*", (int)(stars - glob), glob);
	AUTO_FREE char *deeper = format("%s/%s", head, stars);
	AUTO_FREE char *here = stars[2] == '/' ?
				       format("%.*s%s", (int)(stars - glob), glob, stars + 3) :
				       format("%s%s", head, stars + 2);
	return matches(here, path) ||
	       (fnmatch(head, path, FNM_PATHNAME | FNM_LEADING_DIR) == 0 && matches(deeper, path));
}

static bool is_built(const struct build_side *side, const char *build_dir, const char *path)
{
	return path_within(path, build_dir) && !path_within(side->source, build_dir);
}

/** Add the headers that a glob matches to `found`, and name the folders that they may need. */
static struct error *find_headers(const struct build_recipe *recipe, const struct build_side *side,
				  const char *given, json_t *found, struct out *out)
{
	const char *within = path_within(given, recipe->current.source);
	AUTO_FREE char *glob = path_tidy(within ? within : given);
	if (*glob == '/' || strncmp(glob, "../", 3) == 0)
		return error_usage("--headers: '%s' is not within %s", given,
				   recipe->current.source);
	AUTO_FREE char *fixed = format("%.*sx", (int)strcspn(glob, "*?["), glob);
	AUTO_FREE char *top = path_folder(fixed);
	AUTO_FREE char *folder = path_resolve_in(side->source, top);
	CLEANUP(strings_deinit) struct strings names = { 0 };
	struct error *err = path_is_folder(folder) ? path_list(folder, NULL, &names) : NULL;
	size_t count = 0;
	for (size_t i = 0; i < names.count; i++) {
		AUTO_FREE char *name = path_join(strcmp(top, ".") ? top : "", names.items[i]);
		AUTO_FREE char *full = path_join(folder, names.items[i]);
		if (!matches(glob, name) || is_built(side, side->build_dir, full) ||
		    is_built(side, recipe->home, full))
			continue;
		json_object_set_new_nocheck(found, name, json_null());
		count++;
	}
	// A library's headers name each other from its top, or from a folder such as "include".
	put_item(out, "lever_folders", side->source);
	for (; strlen(folder) > strlen(side->source); *strrchr(folder, '/') = '\0') {
		if (strcmp(path_name(folder), "include") == 0 ||
		    strcmp(path_name(folder), "src") == 0)
			put_item(out, "lever_folders", folder);
	}
	if (!err && !count && side == &recipe->current)
		err = error_usage("--headers: no file in %s matches '%s'", side->source, given);
	return err;
}

static struct error *write_hook_script(const struct build_recipe *recipe,
				       const struct build_side *side, const char *path)
{
	AUTO_FREE char *launcher = path_join(side->build_dir, BUILD_HOOK_FOLDER "/launch");
	AUTO_JSON json_t *headers = json_object();
	CLEANUP(memory_out_deinit) struct memory_out text;
	memory_out_init(&text);
	out_text(&text.out, "# Written by 'lever build run'.\nif(NOT lever_path)\n");
	put_item(&text.out, "lever_path", launcher);
	put_item(&text.out, "lever_source", side->source);
	const char *language = recipe->headers_language;
	if (language)
		put_item(&text.out, "lever_language",
			 strcmp(language, "c") == 0    ? "C" :
			 strcmp(language, "cuda") == 0 ? "CUDA" :
							 "CXX");
	for (size_t i = 0; i < recipe->headers.count; i++) {
		struct error *err =
			find_headers(recipe, side, recipe->headers.items[i], headers, &text.out);
		if (err)
			return err;
	}
	for (void *each = json_object_iter(headers); each;
	     each = json_object_iter_next(headers, each))
		put_item(&text.out, "lever_headers", json_object_iter_key(each));
	out_text(&text.out, "endif()\n");
	out_text(&text.out, hook_script);
	struct error *err = build_file_write(launcher, str_from(launcher_script));
	return err ? err : build_file_write(path, memory_out_get(&text));
}

static bool names_generator(const struct build_recipe *recipe)
{
	for (size_t i = 0; i < recipe->cmake_options.count; i++) {
		if (strncmp(recipe->cmake_options.items[i], "-G", 2) == 0)
			return true;
	}
	return false;
}

static bool wants_ninja(const struct build_recipe *recipe, const struct build_side *side)
{
	int status;
	struct error *missing = child_check("ninja", &status);
	bool found = !missing;
	error_destroy(missing);
	return found && !recipe->preset && !getenv("CMAKE_GENERATOR") &&
	       !path_has(side->build_dir, "CMakeCache.txt");
}

/** So that nothing stays set that the preset, or the user's own cache, no longer sets. */
static struct error *forget_configuration(const struct build_side *side)
{
	AUTO_FREE char *cache = path_join(side->build_dir, "CMakeCache.txt");
	AUTO_FREE char *files = path_join(side->build_dir, "CMakeFiles");
	struct error *err = path_remove(cache);
	return err ? err : path_remove(files);
}

/** Restate the preset's include, which the hook displaces, and keep its outputs to our folder. */
static void add_preset_options(const struct build_side *side, struct strings *words)
{
	if (side->preset.project_include)
		strings_add(words, "-DCMAKE_PROJECT_INCLUDE=%s", side->preset.project_include);
	for (size_t i = 0; i < side->preset.outputs.count; i++)
		strings_add(words, "-D%s=%s/outputs", side->preset.outputs.items[i],
			    side->build_dir);
}

struct error *build_cmake_configure(const struct build_recipe *recipe,
				    const struct build_side *side, struct strings *environment)
{
	AUTO_FREE char *targets = path_join(side->build_dir, BUILD_HOOK_FOLDER "/targets.cmake");
	AUTO_FREE char *hook = path_join(side->build_dir, BUILD_HOOK_FOLDER "/hook.cmake");
	AUTO_FREE char *chain = path_join(side->build_dir, BUILD_HOOK_FOLDER "/chain.cmake");
	AUTO_FREE char *seed = path_join(side->build_dir, BUILD_HOOK_FOLDER "/seed.cmake");
	AUTO_FREE char *generator = NULL;
	AUTO_FREE char *option = format("-DCMAKE_PROJECT_INCLUDE=%s", hook);
	AUTO_FREE char *bare = path_join(side->build_dir, "headers/CMakeLists.txt");
	AUTO_FREE char *bare_folder = path_folder(bare);
	bool is_bare = !path_has(side->source, "CMakeLists.txt") && recipe->headers.count;
	bool apart = build_recipe_is_apart(recipe),
	     seeded = recipe->cache && (side->scratch || apart);
	struct error *err = apart ? forget_configuration(side) : NULL;
	if (!err)
		err = write_hook_script(recipe, side, hook);
	if (!err)
		err = build_file_write(targets, str_from(targets_script));
	if (!err)
		err = build_file_write(chain, str_from(chain_script));
	if (!err && seeded)
		err = build_seed_write(recipe, side, seed, &generator);
	if (!err && is_bare)
		err = build_file_write(bare, str_from(bare_project));
	if (err)
		return err;

	CLEANUP(strings_deinit) struct strings words = { 0 };
	build_words_add(&words, "cmake", "-S", is_bare ? bare_folder : side->source, "-B",
			side->build_dir, recipe->preset ? "--preset" : NULL, recipe->preset, NULL);
	if (!names_generator(recipe) && (generator || wants_ninja(recipe, side)))
		build_words_add(&words, "-G", generator ? generator : "Ninja", NULL);
	if (seeded)
		build_words_add(&words, "-C", seed, NULL);
	add_preset_options(side, &words);
	for (size_t i = 0; i < recipe->cmake_options.count; i++) {
		const char *given = recipe->cmake_options.items[i];
		AUTO_FREE char *own = side->scratch ? build_seed_option(recipe, side, given) : NULL;
		build_words_add(&words, own ? own : given, NULL);
	}
	build_words_add(&words, "-C", chain, option, NULL);
	return build_process_run(
		&(struct build_process){ words.items, side->source, .environment = environment });
}

struct error *build_cmake_build(const struct build_recipe *recipe, const struct build_side *side,
				struct strings *environment)
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	AUTO_FREE char *jobs = format("%llu", (unsigned long long)recipe->jobs);
	for (size_t i = 0; i < side->preset.names.count; i++)
		environment_set(environment, side->preset.names.items[i],
				side->preset.values.items[i]);
	// What is up to date would leave no trace.
	build_words_add(&words, "cmake", "--build", side->build_dir, "--clean-first", "--parallel",
			jobs, NULL);
	for (size_t i = 0; i < recipe->targets.count; i++)
		build_words_add(&words, "--target", recipe->targets.items[i], NULL);
	if (recipe->headers.count)
		build_words_add(&words, "--target", BUILD_HEADERS_TARGET, NULL);
	return build_process_run(
		&(struct build_process){ words.items, side->source, .environment = environment });
}
