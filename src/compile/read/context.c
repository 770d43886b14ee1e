#include "compile/read/context.h"

#include "compile/command.h"
#include "util/path.h"

#define LEVELS_UP 4

/** Compilers name a trace after the object: with its extension replaced, or added to. */
static struct build_file *trace_of(const struct build_folder *folder, const char *object)
{
	const char *within = path_within(object, folder->path);
	if (!within)
		return NULL;
	AUTO_FREE char *stem = format("%.*s", (int)(path_extension(within) - within), within);
	struct build_file *file = build_folder_find(folder, within);
	return file ? file : build_folder_find(folder, stem);
}

static char *object_of(const struct build_plan *plan, const struct build_step *step)
{
	AUTO_FREE char *path =
		path_join(plan->directory, intern_get(&plan->paths, step->output).data);
	return path_tidy(path);
}

static bool builds_within(const struct build_plan *plan, const struct build_folder *folder)
{
	bool found = false;
	for (size_t i = 0; i < plan->steps.count && !found; i++) {
		if (plan->steps.items[i].kind != STEP_COMPILE)
			continue;
		AUTO_FREE char *object = object_of(plan, &plan->steps.items[i]);
		found = path_within(object, folder->path);
	}
	return found;
}

/** Returns `err` if the user asked for the file, and otherwise makes a warning of it. */
static struct error *tolerate(struct error *err, bool named, struct build_plan *plan,
			      struct result *result)
{
	if (!err || named)
		return err;
	result_warn(result, "%s", err->message);
	error_destroy(err);
	char *directory = plan->directory;
	plan->directory = NULL;
	build_plan_deinit(plan);
	plan->directory = directory;
	return NULL;
}

struct error *build_plan_find(const struct build_folder *folder, const char *log, const char *file,
			      struct build_plan *ret, struct result *result)
{
	AUTO_FREE char *home = NULL;
	AUTO_FREE char *found_log = NULL;
	if (log || file) {
		AUTO_FREE char *above = path_folder(file ? file : log);
		home = path_resolve(above);
		found_log = log ? format("%s", log) : path_join(home, ".ninja_log");
	} else if (folder->root && path_has(folder->path, BUILD_LOG_FILE)) {
		home = format("%s", folder->build_dir ? folder->build_dir : folder->path);
		found_log = path_join(folder->path, BUILD_LOG_FILE);
	} else if (!folder->root &&
		   (home = path_find_above(folder->path, ".ninja_log", LEVELS_UP))) {
		found_log = path_join(home, ".ninja_log");
	} else {
		return NULL;
	}

	ret->directory = format("%s", home);
	AUTO_FREE char *beside = path_join(home, "build.ninja");
	struct error *err = NULL;
	if (file || path_has(home, "build.ninja"))
		err = tolerate(build_ninja_read_file(file ? file : beside, ret), file, ret, result);
	if (!err)
		err = tolerate(build_ninja_read_log(found_log, ret, result), log || file, ret,
			       result);
	if (!log && !file && !folder->root && strcmp(home, folder->path) != 0 &&
	    !builds_within(ret, folder))
		build_plan_deinit(ret);
	return err;
}

static void adopt_database(struct build_folder *folder)
{
	AUTO_FREE char *home = path_find_above(folder->path, "compile_commands.json", LEVELS_UP);
	AUTO_FREE char *path = home ? path_join(home, "compile_commands.json") : NULL;
	AUTO_JSON json_t *entries = path ? document_try_json(path) : NULL;
	for (size_t i = 0; i < json_array_size(entries); i++) {
		const json_t *entry = json_array_get(entries, i),
			     *list = json_object_get(entry, "arguments");
		const char *directory = document_text(entry, "directory"),
			   *line = document_text(entry, "command");
		CLEANUP(strings_deinit) struct strings words = { 0 };
		for (size_t j = 0; json_is_string(json_array_get(list, j)); j++)
			strings_add(&words, "%s", json_string_value(json_array_get(list, j)));
		if (!words.count && line)
			build_split_words(line, &words);
		struct build_command command = build_command_parse(words.items, words.count);
		free(command.sources.items);
		if (!directory || !command.output)
			continue;

		AUTO_FREE char *resolved = path_resolve(directory);
		AUTO_FREE char *object = path_resolve_in(resolved, command.output);
		struct build_file *file = trace_of(folder, object);
		if (!file || (file->unit && file->unit->source))
			continue;
		if (!file->unit) {
			file->unit = allocate(1, sizeof(*file->unit));
			file->unit->object = format("%s", object);
		}
		build_unit_from_words(words.items, words.count, resolved, file->unit);
	}
}

static struct build_unit *unit_of(const struct build_plan *plan, const struct build_step *step)
{
	struct build_unit *unit = allocate(1, sizeof(*unit));
	CLEANUP(strings_deinit) struct strings words = { 0 };
	build_split_words(step->command ? step->command : "", &words);
	build_unit_from_words(words.items, words.count, plan->directory, unit);
	unit->object = object_of(plan, step);
	unit->start_ns = step->start_ns;
	unit->wall_ns = step->end_ns - step->start_ns;
	return unit;
}

void build_folder_adopt(struct build_folder *folder, const struct build_plan *plan, bool all)
{
	if (folder->root)
		return;
	VECTOR(struct build_file) traceless = { 0 };
	for (size_t i = 0; i < plan->steps.count; i++) {
		const struct build_step *step = &plan->steps.items[i];
		if (step->kind != STEP_COMPILE)
			continue;
		struct build_unit *unit = unit_of(plan, step);
		struct build_file *file = trace_of(folder, unit->object);
		const char *within = path_within(unit->object, folder->path);
		if (file && !file->unit) {
			file->unit = unit;
		} else if (!file && step->end_ns &&
			   (all || (within && unit->compiler == COMPILER_GCC))) {
			const char *name =
				within ? within : intern_get(&plan->paths, step->output).data;
			VECTOR_PUSH(&traceless,
				    (struct build_file){ format("%s", name), NULL, unit });
		} else {
			build_unit_deinit(unit);
			free(unit);
		}
	}
	for (size_t i = 0; i < traceless.count; i++)
		VECTOR_PUSH(&folder->files, traceless.items[i]);
	free(traceless.items);
	build_folder_sort(folder);
	if (!all)
		adopt_database(folder);
}
