#include "compile/read/folder.h"

#include "compile/command.h"
#include "util/path.h"
#include "util/units.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <unistd.h>

#define RUNS_LISTED 8
// A compiler may take this long to start and to exit, which is in no trace.
#define START_UP_MAX_US 100000

/** The length of the ending that marks a trace, or 0. */
static size_t ending_of(const char *name)
{
	static const char *const endings[] = { ".json", ".json.gz", ".json.zst" };
	for (size_t i = 0; i < ARRAY_SIZE(endings); i++) {
		if (str_ends_with(str_from(name), str_from(endings[i])))
			return strlen(endings[i]);
	}
	return 0;
}

static bool may_be_trace(const char *name)
{
	return ending_of(name) && !str_ends_with(str_from(name), STR(".perfetto.json"));
}

static void add_file(struct build_folder *folder, const char *name)
{
	VECTOR_PUSH(&folder->files,
		    (struct build_file){
			    .relative = format("%.*s", (int)(strlen(name) - ending_of(name)), name),
			    .path = path_join(folder->path, name),
		    });
}

static void read_info(struct build_folder *folder)
{
	AUTO_FREE char *path = path_join(folder->path, BUILD_INFO_FILE);
	AUTO_JSON json_t *info = document_try_json(path);
	const char *root = document_text(info, "repo_root"),
		   *build_dir = document_text(info, "build_dir");
	folder->root = root ? path_resolve(root) : NULL;
	folder->build_dir = build_dir ? path_resolve(build_dir) : NULL;
	folder->cleaned = json_is_true(json_object_get(info, "cleaned"));
	folder->jobs = (unsigned)json_integer_value(json_object_get(info, "jobs"));
}

static int by_relative(const void *left, const void *right)
{
	const struct build_file *a = left, *b = right;
	int order = path_compare(a->relative, b->relative);
	return order || !a->path || !b->path ? order : strcmp(a->path, b->path);
}

void build_folder_sort(struct build_folder *folder)
{
	VECTOR_SORT(&folder->files, by_relative);
}

struct build_file *build_folder_find(const struct build_folder *folder, const char *relative)
{
	struct build_file wanted = { .relative = (char *)relative };
	return folder->files.count ? bsearch(&wanted, folder->files.items, folder->files.count,
					     sizeof(wanted), by_relative) :
				     NULL;
}

struct error *build_folder_open(const char *path, struct build_folder *ret)
{
	static const char *const inner[] = { "compile_time/raw_traces", "raw_traces" };
	AUTO_FREE char *given = path_resolve(path);
	if (access(given, F_OK) != 0)
		return error_failed("%s: %s", path, strerror(errno));
	if (!path_is_folder(given)) {
		ret->path = path_folder(given);
		add_file(ret, path_name(given));
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(inner) && !ret->path; i++) {
		AUTO_FREE char *traces = path_join(given, inner[i]);
		if (path_has(traces, BUILD_INFO_FILE))
			ret->path = path_resolve(traces);
	}
	if (!ret->path)
		ret->path = format("%s", given);
	read_info(ret);

	CLEANUP(strings_deinit) struct strings names = { 0 };
	struct error *err = path_list(ret->path, may_be_trace, &names);
	for (size_t i = 0; i < names.count; i++) {
		// A trace that is there both plain and compressed counts once.
		const char *name = names.items[i];
		size_t stem = strlen(name) - ending_of(name);
		const char *before = i ? VECTOR_LAST(&ret->files).relative : "";
		if (strlen(before) != stem || strncmp(before, name, stem) != 0)
			add_file(ret, name);
	}
	build_folder_sort(ret);
	return err;
}

void build_folder_deinit(struct build_folder *folder)
{
	for (size_t i = 0; i < folder->files.count; i++) {
		struct build_file *file = &folder->files.items[i];
		free(file->relative);
		free(file->path);
		if (file->unit)
			build_unit_deinit(file->unit);
		free(file->unit);
	}
	free(folder->files.items);
	free(folder->path);
	free(folder->root);
	free(folder->build_dir);
	*folder = (struct build_folder){ 0 };
}

static bool is_info(const char *name)
{
	return strcmp(name, BUILD_INFO_FILE) == 0;
}

/** Not a baseline, a repeat, or what a failed run left. */
static bool is_current(const char *info)
{
	return fnmatch("*/baseline_raw_traces/" BUILD_INFO_FILE, info, 0) != 0 &&
	       fnmatch("*/partial/raw_traces/" BUILD_INFO_FILE, info, 0) != 0 &&
	       fnmatch("*/repeats/[0-9]*/raw_traces/" BUILD_INFO_FILE, info, 0) != 0;
}

/** Runs that were added up would count each source several times. */
static struct error *narrow_to_run(const char *path, struct build_folder *folder)
{
	CLEANUP(strings_deinit) struct strings infos = { 0 };
	CLEANUP(strings_deinit) struct strings current = { 0 };
	if (!folder->root && path_is_folder(path))
		error_destroy(path_list(folder->path, is_info, &infos));
	CLEANUP(strings_deinit) struct strings all = { 0 };
	for (size_t i = 0; i < infos.count; i++) {
		AUTO_FREE char *info = path_join(path, infos.items[i]);
		AUTO_FREE char *full = path_join(folder->path, infos.items[i]);
		// Other tools have files of this name too.
		struct build_folder run = { .path = path_folder(full) };
		read_info(&run);
		if (run.root)
			VECTOR_PUSH(&all, path_folder(info));
		if (run.root && is_current(full))
			VECTOR_PUSH(&current, path_folder(info));
		build_folder_deinit(&run);
	}
	if (!all.count)
		return NULL;
	if (current.count == 1) {
		build_folder_deinit(folder);
		return build_folder_open(current.items[0], folder);
	}
	const struct strings *runs = current.count ? &current : &all;
	AUTO_FREE char *list = format("%s", runs->items[0]);
	for (size_t i = 1; i < LESSER(runs->count, RUNS_LISTED + 1); i++)
		format_append(&list, ", %s", i < RUNS_LISTED ? runs->items[i] : "...");
	return error_failed(
		"%s holds %s; name one of: %s", path,
		current.count ? "several builds" : "no finished build of the current tree", list);
}

struct error *build_folder_open_run(const char *path, struct build_folder *ret)
{
	struct error *err = build_folder_open(path, ret);
	return err ? err : narrow_to_run(path, ret);
}

static struct error *add_run(build_run_list *runs, const char *path)
{
	VECTOR_PUSH(runs, (struct build_folder){ 0 });
	return build_folder_open_run(path, &VECTOR_LAST(runs));
}

/** The length of the folder that `relative` starts with, if it is named as a run is; else 0. */
static size_t run_prefix(const char *relative)
{
	static const char *const words[] = { "run", "repeat", "rep", "r", "" };
	size_t word = 0;
	while (strncmp(relative, words[word], strlen(words[word])) != 0)
		word++;
	const char *number = relative + strlen(words[word]);
	number += *number == '-' || *number == '_' || *number == '.';
	size_t digits = strspn(number, "0123456789");
	return digits && number[digits] == '/' ? (size_t)(number - relative) + digits : 0;
}

static struct error *split_into_runs(build_run_list *runs, bool *ret_split)
{
	struct build_folder *whole = &runs->items[0];
	CLEANUP(strings_deinit) struct strings paths = { 0 };
	for (size_t i = 0; i < whole->files.count; i++) {
		const char *relative = whole->files.items[i].relative;
		size_t size = run_prefix(relative);
		if (!size)
			return NULL;
		if (!i || strncmp(whole->files.items[i - 1].relative, relative, size + 1) != 0)
			strings_add(&paths, "%s/%.*s", whole->path, (int)size, relative);
	}
	if (!paths.count)
		return NULL;
	*ret_split = true;
	build_folder_deinit(whole);
	runs->count = 0;
	struct error *err = NULL;
	for (size_t i = 0; i < paths.count && !err; i++)
		err = add_run(runs, paths.items[i]);
	return err;
}

struct error *build_runs_open(const char *path, build_run_list *ret)
{
	VECTOR_PUSH(ret, (struct build_folder){ 0 });
	struct error *err = build_folder_open(path, &ret->items[0]);
	bool split = false;
	if (!err && !ret->items[0].root)
		err = split_into_runs(ret, &split);
	if (!err && !split)
		err = narrow_to_run(path, &ret->items[0]);
	if (err || split || !ret->items[0].root)
		return err;

	AUTO_FREE char *above = path_folder(ret->items[0].path);
	for (unsigned run = 2; !err; run++) {
		AUTO_FREE char *repeat =
			format("%s/repeats/%u/%s", above, run, path_name(ret->items[0].path));
		if (!path_is_folder(repeat))
			break;
		err = add_run(ret, repeat);
	}
	return err;
}

void build_runs_deinit(build_run_list *runs)
{
	for (size_t i = 0; i < runs->count; i++)
		build_folder_deinit(&runs->items[i]);
	free(runs->items);
}

struct build_pair *build_folders_pair(const struct build_folder *baseline,
				      const struct build_folder *current, size_t *ret_count)
{
	size_t counts[2] = { baseline->files.count, current->files.count };
	struct build_pair *pairs = allocate(counts[0] + counts[1], sizeof(*pairs));
	*ret_count = 0;
	for (size_t i = 0, j = 0; i < counts[0] || j < counts[1]; ++*ret_count) {
		int order = i == counts[0] ? 1 :
			    j == counts[1] ? -1 :
					     path_compare(baseline->files.items[i].relative,
							  current->files.items[j].relative);
		if (order <= 0 && i < counts[0])
			pairs[*ret_count].sides[0] = &baseline->files.items[i++];
		if (order >= 0 && j < counts[1])
			pairs[*ret_count].sides[1] = &current->files.items[j++];
	}
	return pairs;
}

/** One event stands for all of a compile that left no trace. */
static void stand_in(struct build_trace *trace)
{
	struct str name = STR("gcc (compiling)");
	VECTOR_PUSH(&trace->events, (struct build_event){
					    .end = trace->unit.wall_ns / 1000,
					    .name = build_strings_add(trace->strings, name),
					    .meaning = build_meaning_of(name),
				    });
	build_trace_finish(trace);
}

/**
 * Where a command has several jobs, as for a module or -save-temps, each writes over the trace of
 * the one before. Add an event for the time that is missing, and return a warning; or NULL.
 */
static char *make_up_time(struct build_trace *trace)
{
	const struct build_unit *unit = &trace->unit;
	// CPU time alone is too long for jobs that run at once, and wall time on a busy machine.
	int64_t traced = trace->end - trace->start,
		missing = LESSER(unit->cpu_ns, unit->wall_ns) / 1000 - traced;
	if (traced < 0 || missing <= GREATER(traced, START_UP_MAX_US))
		return NULL;
	struct build_command command =
		build_command_parse(unit->arguments.items, unit->arguments.count);
	free(command.sources.items);
	if (command.links) // The rest may be the linker's.
		return NULL;
	struct str name = STR("Untraced compiler jobs");
	VECTOR_PUSH(&trace->events, (struct build_event){
					    .start = trace->end,
					    .end = trace->end + missing,
					    .name = build_strings_add(trace->strings, name),
					    .meaning = { .phase = PHASE_OTHER },
				    });
	build_trace_finish(trace);
	return format("%s: its trace has only %s of the %s that the compiler took, as when one job "
		      "writes over another's; the rest counts as the phase 'other'",
		      unit->source, show_ns(traced * 1000).text,
		      show_ns((traced + missing) * 1000).text);
}

bool build_file_read_unit(const struct build_file *file, struct build_unit *ret)
{
	AUTO_FREE char *path =
		format("%.*s" BUILD_UNIT_SUFFIX, (int)(strlen(file->path) - ending_of(file->path)),
		       file->path);
	return build_unit_read(path, ret);
}

struct error *build_file_load(struct build_reader *reader, const struct build_file *file,
			      bool with_includes, char **ret_warning)
{
	struct build_trace *trace = &reader->trace;
	build_reader_clear(reader);
	trace->path = file->path ? file->path : file->relative;
	trace->relative = file->relative;
	*ret_warning = NULL;
	if (file->unit)
		build_unit_copy(&trace->unit, file->unit);
	if (!file->path) {
		stand_in(trace);
		return NULL;
	}

	int stem = (int)(strlen(file->path) - ending_of(file->path));
	AUTO_FREE char *includes = format("%.*s" BUILD_INCLUDES_SUFFIX, stem, file->path);
	if (!file->unit && build_file_read_unit(file, &trace->unit) && with_includes)
		build_includes_read(includes, &trace->includes);

	int fd = open(file->path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_failed("%s: %s", file->path, strerror(errno));
	struct error *err = build_reader_read(reader, fd, file->path, ret_warning);
	close(fd);
	if (!err && trace->unit.status && !*ret_warning)
		*ret_warning = format("%s: is from a compile that failed", file->path);
	if (!err && !*ret_warning)
		*ret_warning = make_up_time(trace);
	trace->incomplete |= trace->unit.status != 0;
	return err;
}

char *build_folder_root(const struct build_folder *folder, const char *named)
{
	return named	    ? path_resolve(named) :
	       folder->root ? format("%s", folder->root) :
			      path_checkout(".");
}
