#include "compile/run/preset.h"

#include "util/document.h"
#include "util/nomalloc/sys.h"
#include "util/path.h"

#include <string.h>

#define DEPTH_MAX 16

struct presets {
	const char *source, *name;
	json_t *all; // By name, each with the folder of its file as "fileDir".
	json_t *merged, *environment,
		*variables; // Of the one that is wanted, with what it inherits.
	size_t budget; // Presets and macros that may still be visited; either can form a cycle.
};

void build_preset_deinit(struct build_preset *preset)
{
	free(preset->build_dir);
	free(preset->project_include);
	strings_deinit(&preset->outputs);
	strings_deinit(&preset->names);
	strings_deinit(&preset->values);
}

static char *expand(struct presets *presets, const char *text, const char *file_dir);

static char *macro_value(struct presets *presets, const char *space, const char *name,
			 const char *file_dir)
{
	AUTO_FREE char *parent = path_folder(presets->source);
	const char *known[][2] = {
		{ "sourceDir", presets->source },
		{ "sourceParentDir", parent },
		{ "sourceDirName", path_name(presets->source) },
		{ "presetName", presets->name },
		{ "generator", document_text(presets->merged, "generator") },
		{ "hostSystemName", "Linux" },
		{ "fileDir", file_dir },
		{ "dollar", "$" },
		{ "pathListSep", ":" },
	};
	const char *own =
		strcmp(space, "env") == 0 ? document_text(presets->environment, name) : NULL;
	if (own && presets->budget) {
		presets->budget--;
		return expand(presets, own, file_dir);
	}
	const char *value = *space ? getenv(name) : NULL;
	for (size_t i = 0; !*space && i < ARRAY_SIZE(known); i++)
		value = strcmp(name, known[i][0]) == 0 ? known[i][1] : value;
	return format("%s", value ? value : "");
}

/** Replace each ${name}, $env{name} and $penv{name}. */
static char *expand(struct presets *presets, const char *text, const char *file_dir)
{
	char *result = format("%s", "");
	while (*text) {
		const char *open = *text == '$' ? text + 1 + strspn(text + 1, "penv") : NULL;
		const char *close = open && *open == '{' ? strchr(open, '}') : NULL;
		if (!close) {
			int size = 1 + (int)strcspn(text + 1, "$");
			format_append(&result, "%.*s", size, text);
			text += size;
			continue;
		}
		AUTO_FREE char *space = format("%.*s", (int)(open - text - 1), text + 1);
		AUTO_FREE char *name = format("%.*s", (int)(close - open - 1), open + 1);
		AUTO_FREE char *value = macro_value(presets, space, name, file_dir);
		format_append(&result, "%s", value);
		text = close + 1;
	}
	return result;
}

static struct error *read_file(struct presets *presets, const char *path, int depth)
{
	if (depth > DEPTH_MAX)
		return error_failed("%s: includes itself", path);
	AUTO_JSON json_t *file = NULL;
	AUTO_FREE char *folder = path_folder(path);
	struct error *err = document_read_json(path, ERROR_FAILED, &file);
	const json_t *list = json_object_get(file, "configurePresets"),
		     *includes = json_object_get(file, "include");
	for (size_t i = 0; i < json_array_size(list); i++) {
		json_t *preset = json_array_get(list, i);
		if (!document_text(preset, "name"))
			continue;
		document_set(preset, "fileDir", document_string(folder));
		document_set(presets->all, document_text(preset, "name"), json_incref(preset));
	}
	for (size_t i = 0; !err && json_is_string(json_array_get(includes, i)); i++) {
		AUTO_FREE char *name =
			expand(presets, json_string_value(json_array_get(includes, i)), folder);
		AUTO_FREE char *included = path_join(folder, name);
		err = read_file(presets, included, depth + 1);
	}
	return err;
}

/** A preset's own fields come first, and then those of its parents in their order. */
static void inherit(struct presets *presets, const char *name)
{
	json_t *preset = name ? json_object_get(presets->all, name) : NULL;
	if (!preset || !presets->budget)
		return;
	presets->budget--;
	json_object_update_missing(presets->merged, preset);
	json_object_update_missing(presets->environment, json_object_get(preset, "environment"));
	json_object_update_missing(presets->variables, json_object_get(preset, "cacheVariables"));
	const json_t *parents = json_object_get(preset, "inherits");
	inherit(presets, json_string_value(parents));
	for (size_t i = 0; i < json_array_size(parents); i++)
		inherit(presets, json_string_value(json_array_get(parents, i)));
}

static struct error *not_found(const struct presets *presets)
{
	AUTO_FREE char *names = format("%s", "");
	const char *name;
	json_t *preset;
	json_object_foreach(presets->all, name, preset)
	{
		if (!json_is_true(json_object_get(preset, "hidden")))
			format_append(&names, "%s%s", *names ? ", " : "; there is ", name);
	}
	return error_usage("--preset: %s has no configure preset '%s'%.400s", presets->source,
			   presets->name, names);
}

static void read_variables(struct presets *presets, const char *file_dir, struct build_preset *ret)
{
	const char *name;
	json_t *entry;
	json_object_foreach(presets->variables, name, entry)
	{
		const char *text = json_is_string(entry) ? json_string_value(entry) :
							   document_text(entry, "value");
		AUTO_FREE char *value = expand(presets, text ? text : "", file_dir);
		if (*value && strcmp(name, "CMAKE_PROJECT_INCLUDE") == 0)
			ret->project_include = format("%s", value);
		if (*value == '/' && strstr(name, "_OUTPUT_DIRECTORY"))
			strings_add(&ret->outputs, "%s", name);
	}
}

struct error *build_preset_read(const char *source, const char *name, struct build_preset *ret)
{
	static const char *const files[] = { "CMakePresets.json", "CMakeUserPresets.json" };
	AUTO_JSON json_t *all = json_object();
	AUTO_JSON json_t *merged = json_object();
	AUTO_JSON json_t *environment = json_object();
	AUTO_JSON json_t *variables = json_object();
	struct presets presets = { source, name, all, merged, environment, variables, 2000 };
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO_FREE char *path = path_join(source, files[i]);
		struct error *err =
			path_has(source, files[i]) ? read_file(&presets, path, 0) : NULL;
		if (err)
			return err;
	}
	if (!json_object_get(all, name))
		return not_found(&presets);
	inherit(&presets, name);

	const char *file_dir = document_text(merged, "fileDir"), *variable;
	if (document_text(merged, "binaryDir")) {
		AUTO_FREE char *folder =
			expand(&presets, document_text(merged, "binaryDir"), file_dir);
		ret->build_dir = path_resolve_in(source, folder);
	}
	read_variables(&presets, file_dir, ret);
	json_t *value;
	json_object_foreach(environment, variable, value)
	{
		if (!json_is_string(value))
			continue;
		strings_add(&ret->names, "%s", variable);
		VECTOR_PUSH(&ret->values, expand(&presets, json_string_value(value), file_dir));
	}
	return NULL;
}
