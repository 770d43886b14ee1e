#include "report/inputs.h"

#include "causal/coz_read.h"
#include "compile/unit.h"
#include "import/open.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// A folder's traces are taken to be all of one kind, so a few of them tell.
#define TRACES_TO_TELL 20

/** The paths that one operand stands for, by kind. A folder may hold both traces and profiles. */
struct found {
	struct strings of[INPUT_OTHER];
};

static void found_deinit(struct found *found)
{
	for (int kind = 0; kind < INPUT_OTHER; kind++)
		strings_deinit(&found->of[kind]);
}

/** Of a file within a folder, which must not keep lever waiting if it is a pipe. */
static enum input_kind peek_kind(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return INPUT_OTHER;
	CLEANUP(file_end) struct input input;
	input_init(&input, fd, path);
	return importer_find(&input)->kind;
}

static bool is_noted_build(const char *folder)
{
	return path_has(folder, BUILD_INFO_FILE) ||
	       path_has(folder, "raw_traces/" BUILD_INFO_FILE) ||
	       path_has(folder, "compile_time/raw_traces/" BUILD_INFO_FILE) ||
	       path_has(folder, ".ninja_log");
}

static bool is_current(const char *name)
{
	return *path_name(name) != '.' && strcmp(path_extension(name), ".old") != 0;
}

/** Adds the folder's causal profiles to `profiles`. Returns its kind; INPUT_OTHER if that is all.
 */
static enum input_kind search_folder(const char *folder, struct strings *profiles)
{
	if (is_noted_build(folder))
		return INPUT_BUILD;
	CLEANUP(strings_deinit) struct strings names = { 0 };
	size_t counts[INPUT_OTHER + 1] = { 0 };
	error_destroy(path_list(folder, is_current, &names));
	for (size_t i = 0; i < names.count; i++) {
		const char *name = path_name(names.items[i]);
		bool may_be_causal = strstr(name, ".coz") || strstr(name, ".jsonl");
		if (!may_be_causal && counts[INPUT_TRACE] + counts[INPUT_BUILD] >= TRACES_TO_TELL)
			continue;
		AUTO_FREE char *path = path_join(folder, names.items[i]);
		enum input_kind kind = peek_kind(path);
		counts[kind]++;
		if (kind == INPUT_CAUSAL && may_be_causal)
			strings_add(profiles, "%s", path);
	}
	return counts[INPUT_BUILD]			    ? INPUT_BUILD :
	       counts[INPUT_TRACE] || !counts[INPUT_CAUSAL] ? INPUT_TRACE :
							      INPUT_OTHER;
}

/**
 * A file is left open in `ret_file`, as a pipe could not be opened again. What is of no known kind,
 * or cannot be opened, counts as a trace, whose reader will say what is wrong with it.
 */
static void identify(const char *path, enum input_kind kind, struct input *ret_file,
		     struct found *ret)
{
	bool is_folder = strcmp(path, "-") != 0 && path_is_folder(path);
	if (!is_folder && kind != INPUT_BUILD)
		error_destroy(file_begin(path, ret_file));
	// One compiler's trace says most as a timeline, so a file is never taken for a build.
	if (kind == INPUT_OTHER && is_folder)
		kind = search_folder(path, &ret->of[INPUT_CAUSAL]);
	else if (kind == INPUT_OTHER)
		kind = ret_file->name && importer_find(ret_file)->kind == INPUT_CAUSAL ?
			       INPUT_CAUSAL :
			       INPUT_TRACE;
	if (kind != INPUT_OTHER)
		strings_add(&ret->of[kind], "%s", path);
}

static struct error *import_from(struct import *import, struct report_input *input,
				 struct input *file)
{
	return file->name ? import_input(import, file) : import_paths(import, &input->path, 1);
}

static struct error *read_input(struct report_inputs *inputs, enum input_kind kind,
				const char *path, struct input *file)
{
	VECTOR_PUSH(&inputs->of[kind], (struct report_input){ .path = format("%s", path) });
	struct report_input *input = &VECTOR_LAST(&inputs->of[kind]);
	if (kind == INPUT_BUILD)
		return NULL;
	if (kind == INPUT_CAUSAL)
		return file->name ? coz_read_input(file, &inputs->profile, &input->reading) :
				    coz_read_path(path, &inputs->profile, &input->reading);

	struct whole *traces = &inputs->traces;
	traces->import.keep_args = true;
	traces->import.result = &input->reading;
	input->first_trace = traces->merge.parts.count;
	struct error *err = import_from(&traces->import, input, file);
	input->end_trace = traces->merge.parts.count;
	return err;
}

struct error *report_inputs_add(struct report_inputs *inputs, const char *path,
				enum input_kind kind)
{
	CLEANUP(found_deinit) struct found found = { 0 };
	struct input file = { 0 };
	struct error *err = NULL;
	identify(path, kind, &file, &found);
	for (enum input_kind each = 0; each < INPUT_OTHER; each++) {
		for (size_t i = 0; i < found.of[each].count && !err; i++)
			err = read_input(inputs, each, found.of[each].items[i], &file);
	}
	if (file.name)
		file_end(&file);
	return err;
}

struct error *report_inputs_set_baseline(struct report_inputs *inputs, const char *path,
					 enum input_kind kind)
{
	if (strcmp(path, "-") != 0 && access(path, F_OK) != 0)
		return error_failed("%s: %s", path, strerror(errno));
	CLEANUP(found_deinit) struct found found = { 0 };
	inputs->baseline.path = format("%s", path);
	identify(inputs->baseline.path, kind, &inputs->baseline_file, &found);
	inputs->compared = found.of[INPUT_BUILD].count ? INPUT_BUILD : INPUT_TRACE;

	const char *name = report_input_name(&inputs->baseline);
	const char *noun = inputs->compared == INPUT_BUILD ? "build" : "trace";
	size_t count = inputs->of[inputs->compared].count;
	if (!found.of[inputs->compared].count)
		return error_usage("--baseline: %s is a causal profile; only traces and builds can "
				   "be compared",
				   name);
	if (!count)
		return error_usage("--baseline: %s is taken for a %s, but no input is one", name,
				   noun);
	if (count > 1)
		return error_usage("--baseline needs one %s to compare, not %zu; put repeated runs "
				   "in a folder, and name that",
				   noun, count);
	return NULL;
}

struct error *report_inputs_import_baseline(struct report_inputs *inputs, struct import *import)
{
	return import_from(import, &inputs->baseline, &inputs->baseline_file);
}

void report_inputs_deinit(struct report_inputs *inputs)
{
	for (int kind = 0; kind < INPUT_OTHER; kind++) {
		for (size_t i = 0; i < inputs->of[kind].count; i++) {
			free(inputs->of[kind].items[i].path);
			result_deinit(&inputs->of[kind].items[i].reading);
		}
		free(inputs->of[kind].items);
	}
	whole_deinit(&inputs->traces);
	causal_profile_deinit(&inputs->profile);
	if (inputs->baseline_file.name)
		file_end(&inputs->baseline_file);
	free(inputs->baseline.path);
}
