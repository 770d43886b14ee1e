#include "compile/run/compiler_launcher.h"

#include "compile/command.h"
#include "compile/file.h"
#include "compile/namer.h"
#include "compile/run/gcctime.h"
#include "compile/run/process.h"
#include "util/nomalloc/hash.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEM_MAX 200

/** One source's trace. */
struct traced {
	char *source; // Resolved.
	char *stem; // Of its files in the folder of traces.
	char *left_at; // Where clang will put it.
	char *aside; // Where a file that was there already waits; or NULL.
	char *wanted_at; // Where the command itself asks for a trace; or NULL.
	char *usual_object; // NAME.o, where the command names no output; or NULL.
	struct timespec usual_changed; // Before the compile.
};

struct compiler_call {
	char *folder, *scratch;
	char **words; // As given. The unit has them from the compiler's on, with each @FILE read.
	size_t word_count, wrappers;
	char *times; // Where gcc is to list its steps, if it has several sources; or NULL.
	struct build_command command;
	struct build_unit unit;
	VECTOR(struct traced) traces;
	struct strings argv;
};

/** What it prints for --version. To be freed. */
static char *ask_version(char *program)
{
	CLEANUP(lvr_buffer_deinit) struct buffer text = { 0 };
	error_destroy(build_process_run(
		&(struct build_process){ (char *[]){ program, "--version", NULL }, .output = &text,
					 .errors = ERRORS_DROPPED }));
	return format("%s", text.data ? text.data : "");
}

static enum build_compiler identify(char *program)
{
	enum build_compiler compiler = build_compiler_of(program);
	if (compiler != COMPILER_UNKNOWN && compiler != COMPILER_ANY)
		return compiler;
	AUTO_FREE char *version = ask_version(program);
	return strstr(version, "Cuda compil") ? COMPILER_NVCC :
	       strstr(version, "clang")	      ? COMPILER_CLANG :
						COMPILER_GCC;
}

/** Any compiler that lever does not know counts as gcc too, but need not have its options. */
static bool is_really_gcc(char *program)
{
	if (build_compiler_of(program) == COMPILER_GCC)
		return true;
	AUTO_FREE char *version = ask_version(program);
	return strstr(version, "Free Software Foundation");
}

/** --fdevice-time-trace came with CUDA 12.8. */
static bool nvcc_can_trace(char *program)
{
	AUTO_FREE char *version = ask_version(program);
	const char *release = strstr(version, "release ");
	char *dot = NULL;
	long major = release ? strtol(release + 8, &dot, 10) : 0;
	return major > 12 || (major == 12 && *dot == '.' && strtol(dot + 1, NULL, 10) >= 8);
}

/** What a configure step compiles to learn about the compiler is no part of the build. */
static bool is_probe(const char *source, const char *output)
{
	// CMake's own sources are in its Modules folder, and its trial targets are cmTC_XXXXX.
	return strncmp(path_name(source), "conftest.", 9) == 0 || strstr(source, "/CMakeTmp/") ||
	       strstr(source, "/CMakeScratch/") || strstr(source, "/CompilerId") ||
	       strstr(source, "/meson-private/") || strstr(source, "/Modules/CMake") ||
	       (output && strstr(output, "CMakeFiles/cmTC_"));
}

/** As one file's name, in CCCL's way: "/" becomes "__", and "." becomes "_". */
static char *flatten(struct str path)
{
	AUTO_FREE char *name = allocate(path.size + 1, 2);
	for (size_t i = 0, size = 0; i < path.size; i++) {
		name[size++] = (char)(strchr("/.", path.data[i]) ? '_' : path.data[i]);
		if (path.data[i] == '/')
			name[size++] = '_';
	}
	size_t size = strlen(name);
	if (size <= STEM_MAX)
		return format("%s", name);
	const char *tail = name + size - STEM_MAX + 9;
	while ((*tail & 0xc0) == 0x80)
		tail++;
	return format("%08x_%s", (unsigned)lvr_hash(path.data, path.size, 0), tail);
}

/** Relative to the build folder, or else to the root, so that both sides of a comparison agree. */
static const char *shorten(const char *path, bool *ret_generated)
{
	const char *build_dir = getenv(BUILD_ENV_BUILD_DIR), *root = getenv(BUILD_ENV_ROOT);
	const char *within = build_dir && *build_dir ? path_within(path, build_dir) : NULL;
	*ret_generated = within;
	if (!within && root)
		within = path_within(path, root);
	return within ? within : path + 1;
}

/** CMake's target, or else the folder that the object goes in. */
static char *name_target(const struct build_unit *unit)
{
	const char *mark = unit->object ? strstr(unit->object, "/CMakeFiles/") : NULL;
	const char *end = mark ? strstr(mark, ".dir/") : NULL;
	if (end && !memchr(mark + 12, '/', (size_t)(end - mark - 12)))
		return format("%.*s", (int)(end - mark - 12), mark + 12);
	bool generated;
	AUTO_FREE char *folder =
		unit->object ? path_folder(unit->object) : format("%s", unit->directory);
	const char *within = shorten(folder, &generated);
	return *within && strcmp(within, ".") != 0 ? flatten(str_from(within)) : format("default");
}

/** Take a name that no other compile has, by creating its record. */
static struct error *claim_stem(const struct compiler_call *call, struct traced *traced)
{
	bool generated;
	AUTO_FREE char *source = format("/%s", shorten(traced->source, &generated));
	struct str header = generated ? build_header_of(str_from(source)) : str_from(source);
	AUTO_FREE char *name = flatten(header.data == source ? str_from(source + 1) : header);
	AUTO_FREE char *target = name_target(&call->unit);
	AUTO_FREE char *folder = path_join(call->folder, target);
	struct error *err = path_make_folders(folder);
	for (unsigned copy = 1; !err; copy++) {
		free(traced->stem);
		traced->stem = copy == 1 ? path_join(folder, name) :
					   format("%s/%s-%u", folder, name, copy);
		AUTO_FREE char *record = format("%s" BUILD_UNIT_SUFFIX, traced->stem);
		int fd = open(record, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (fd >= 0)
			return close(fd), NULL;
		if (errno != EEXIST)
			err = error_failed("%s: %s", record, strerror(errno));
	}
	return err;
}

static char *without_extension(const char *path)
{
	return format("%.*s", (int)(path_extension(path) - path), path);
}

/** Before version 16, clang cannot be told where to write. It may be over a file of the user's. */
static void expect_clang(const struct compiler_call *call, struct traced *traced,
			 const char *as_typed)
{
	const char *output = call->command.output;
	AUTO_FREE char *source = without_extension(path_name(as_typed));
	AUTO_FREE char *object = output ? without_extension(output) : NULL;
	traced->left_at = call->command.links ?
				  format("%s-%s.json", output ? output : "a", source) :
				  format("%s.json", object ? object : source);
	traced->aside = format("%s.lever-%d", traced->left_at, getpid());
	if (rename(traced->left_at, traced->aside) != 0) {
		free(traced->aside);
		traced->aside = NULL;
	}
}

static bool is_trace_option(const char *word)
{
	const char *name = word + strspn(word, "-");
	return name > word &&
	       (strncmp(name, "fdevice-time-trace", 18) == 0 ||
		strncmp(name, "ftime-trace=", 12) == 0 || strcmp(name, "ftime-trace") == 0);
}

/** Where the command's own option would have put the trace, or NULL if it has none. */
static char *find_wanted(const struct compiler_call *call, const struct traced *traced)
{
	const struct strings *words = &call->unit.arguments;
	const char *value = NULL, *output = call->command.output;
	for (size_t i = 0, size; i < words->count; i += size) {
		const char *word = words->items[i], *equals = strchr(word, '=');
		size = build_option_size(words->items + i, words->count - i);
		if (is_trace_option(word))
			value = size == 2 ? words->items[i + 1] : equals ? equals + 1 : "";
	}
	if (!value)
		return NULL;
	if (!traced->left_at)
		return format("%s.json", strcmp(value, "-") != 0 ? value :
					 output			 ? output :
								   "trace");
	return path_is_folder(value) ? path_join(value, path_name(traced->left_at)) :
				       format("%s", *value ? value : traced->left_at);
}

/** Zero if there is no such file. */
static struct timespec last_change(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 ? status.st_ctim : (struct timespec){ 0 };
}

static void expect_files(const struct compiler_call *call, struct traced *traced,
			 const char *as_typed)
{
	if (call->unit.compiler == COMPILER_CLANG)
		expect_clang(call, traced, as_typed);
	if (call->unit.compiler != COMPILER_GCC)
		traced->wanted_at = find_wanted(call, traced);
	if (call->command.output || call->command.links)
		return;
	AUTO_FREE char *name = without_extension(path_name(as_typed));
	traced->usual_object = format("%s/%s.o", call->unit.directory, name);
	traced->usual_changed = last_change(traced->usual_object);
}

/** The command, less its own option for a trace, and less any cache, which would hide the work. */
static void copy_words(struct compiler_call *call)
{
	for (size_t i = 0, size; i < call->word_count; i += size) {
		char **words = call->words + i;
		size = i < call->wrappers ? 1 : build_option_size(words, call->word_count - i);
		if (i < call->wrappers ? !build_is_cache(words[0]) || words[1][0] == '-' :
					 !is_trace_option(words[0]))
			build_words_add(&call->argv, words[0], size == 2 ? words[1] : NULL, NULL);
	}
}

static struct error *prepare(struct compiler_call *call)
{
	struct build_unit *unit = &call->unit;
	bool clang = unit->compiler == COMPILER_CLANG;
	bool by_steps = unit->compiler == COMPILER_GCC && call->command.sources.count > 1 &&
			is_really_gcc(unit->arguments.items[0]);
	struct error *err = NULL;
	// Otherwise there is one trace for the whole command, which names all its sources.
	for (size_t i = 0; !err && i < (clang || by_steps ? call->command.sources.count : 1); i++) {
		const char *source = call->command.sources.items[i];
		VECTOR_PUSH(&call->traces,
			    (struct traced){ .source = path_resolve_in(unit->directory, source) });
		err = claim_stem(call, &VECTOR_LAST(&call->traces));
	}
	if (err || !call->traces.count)
		return err ? err : error_failed("the compiler was given no source");
	for (size_t i = 0; i < call->traces.count; i++)
		expect_files(call, &call->traces.items[i], call->command.sources.items[i]);

	copy_words(call);
	const char *stem = call->traces.items[0].stem;
	AUTO_FREE char *option =
		clang ? format("-ftime-trace-granularity=%lld", (long long)unit->granularity) :
			format("--fdevice-time-trace=%s", stem);
	if (clang)
		build_words_add(&call->argv, "-ftime-trace", option, NULL);
	if (unit->compiler == COMPILER_NVCC && nvcc_can_trace(unit->arguments.items[0]))
		build_words_add(&call->argv, option, NULL);
	if (by_steps) {
		call->times = format("%s.times", stem);
		AUTO_FREE char *timing = format("-time=%s", call->times);
		build_words_add(&call->argv, timing, NULL);
	}
	// When it links too, an older clang leaves each trace beside a temporary object.
	if (clang && call->command.links) {
		call->scratch = format("%s.tmp", stem);
		err = path_make_folders(call->scratch);
		setenv("TMPDIR", call->scratch, 1);
	}
	return err;
}

static void note_nothing(int number)
{
	(void)number;
}

static struct error *compile(struct compiler_call *call)
{
	// The build tool signals the whole group. Outlive the compiler, to put things back.
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (signal(signals[i], note_nothing) == SIG_IGN)
			signal(signals[i], SIG_IGN);
	}
	struct build_unit *unit = &call->unit;
	struct rusage usage = { 0 };
	int status = 0;
	pid_t pid;
	unit->start_ns = lvr_monotonic_ns();
	int error = posix_spawnp(&pid, call->argv.items[0], NULL, NULL, call->argv.items, environ);
	if (!error)
		TEMP_FAILURE_RETRY(wait4(pid, &status, 0, &usage));
	// Where there are several, each has only its own trace or steps to go by.
	if (call->traces.count == 1) {
		unit->wall_ns = lvr_monotonic_ns() - unit->start_ns;
		unit->cpu_ns = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NS_PER_S +
			       (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1000;
	}
	unit->status = error		   ? 127 :
		       WIFSIGNALED(status) ? 128 + WTERMSIG(status) :
					     WEXITSTATUS(status);
	return error ? error_failed("%s: cannot run it: %s", call->argv.items[0], strerror(error)) :
		       NULL;
}

static struct error *move_file(const char *from, const char *to)
{
	if (rename(from, to) == 0 || errno != EXDEV)
		return NULL;
	struct error *err = build_file_copy(from, to);
	unlink(from);
	return err;
}

static struct error *fetch_clang_trace(const struct compiler_call *call,
				       const struct traced *traced, const char *to)
{
	struct error *err = move_file(traced->left_at, to);
	if (traced->aside)
		rename(traced->aside, traced->left_at);
	CLEANUP(strings_deinit) struct strings names = { 0 };
	if (!err && call->scratch)
		err = path_list(call->scratch, NULL, &names);
	AUTO_FREE char *source = without_extension(path_name(traced->source));
	for (size_t i = 0; !err && i < names.count && access(to, F_OK) != 0; i++) {
		// It is SOURCE-XXXXXX.json.
		AUTO_FREE char *from = path_join(call->scratch, names.items[i]);
		if (strncmp(names.items[i], source, strlen(source)) == 0 &&
		    strlen(names.items[i]) == strlen(source) + 12)
			err = move_file(from, to);
	}
	return err;
}

/** For a compiler that writes none: one event, for all of the compile. */
static struct error *write_plain_trace(const struct compiler_call *call,
				       const struct build_unit *unit, const char *path)
{
	json_t *sources = json_pack("[o]", document_string(unit->source));
	for (size_t i = 1; call->traces.count == 1 && i < call->command.sources.count; i++) {
		AUTO_FREE char *source =
			path_resolve_in(unit->directory, call->command.sources.items[i]);
		document_append(sources, document_string(source));
	}
	AUTO_JSON json_t *trace =
		json_pack("{s{so}s[{sssssisIsisi}]}", "otherData", "inputFiles", sources,
			  "traceEvents", "name", "gcc (compiling)", "ph", "X", "ts", 0, "dur",
			  (json_int_t)(unit->wall_ns / 1000), "pid", 0, "tid", 0);
	return build_file_write_json(path, trace, JSON_SPACED);
}

static struct error *file_trace(struct compiler_call *call, const struct traced *traced,
				int64_t steps_ns)
{
	AUTO_FREE char *trace = format("%s.json", traced->stem);
	AUTO_FREE char *record = format("%s" BUILD_UNIT_SUFFIX, traced->stem);
	struct build_unit unit = call->unit;
	unit.source = traced->source;
	if (call->times)
		unit.wall_ns = unit.cpu_ns = steps_ns;
	// A repeat removes the object, so a guess must be of a file that this compile wrote.
	if (traced->usual_object) {
		struct timespec now = last_change(traced->usual_object);
		if (now.tv_sec != traced->usual_changed.tv_sec ||
		    now.tv_nsec != traced->usual_changed.tv_nsec)
			unit.object = traced->usual_object;
	}
	struct error *err = traced->left_at ? fetch_clang_trace(call, traced, trace) : NULL;
	unit.untraced = access(trace, F_OK) != 0;
	if (!err && unit.untraced) {
		unit.compiler = unit.compiler == COMPILER_CLANG ? COMPILER_GCC : unit.compiler;
		err = write_plain_trace(call, &unit, trace);
	} else if (!err && traced->wanted_at) {
		err = build_file_copy(trace, traced->wanted_at);
	}
	return err ? err : build_unit_write(record, &unit);
}

static struct error *trace_compile(struct compiler_call *call, int *ret_status)
{
	struct error *err = prepare(call);
	if (!err)
		err = compile(call);
	AUTO_FREE int64_t *steps_ns = allocate(call->traces.count, sizeof(int64_t));
	if (call->times) {
		build_gcc_times(call->times, call->command.sources.items, call->traces.count,
				steps_ns);
		unlink(call->times);
	}
	for (size_t i = 0; i < call->traces.count; i++) {
		struct traced *traced = &call->traces.items[i];
		if (!err)
			err = file_trace(call, traced, steps_ns[i]);
		else if (traced->aside)
			rename(traced->aside, traced->left_at);
		free(traced->source);
		free(traced->stem);
		free(traced->left_at);
		free(traced->aside);
		free(traced->wanted_at);
		free(traced->usual_object);
	}
	free(call->times);
	if (call->scratch)
		error_destroy(path_remove(call->scratch));
	*ret_status = call->unit.status;
	free(call->traces.items);
	free(call->scratch);
	strings_deinit(&call->argv);
	return err;
}

/** Whether a baseline's command would use this file of the user's, or compile over it. */
static bool is_off_limits(const char *path, bool written)
{
	const char *tree = getenv(BUILD_ENV_OFF_LIMITS), *scratch = getenv(BUILD_ENV_SCRATCH);
	struct stat status;
	if (!tree || !scratch || path_within(path, scratch))
		return false;
	// Anywhere else, a file that is empty is a temporary one that was made for the command.
	return path_within(path, tree) ||
	       (written && stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size);
}

static struct error *check_limits(const struct compiler_call *call)
{
	const struct build_unit *unit = &call->unit;
	AUTO_FREE char *reason = NULL;
	if (unit->object ? is_off_limits(unit->object, call->command.compiles) :
			   call->command.compiles && is_off_limits(unit->directory, false))
		reason = format("it would write to %s",
				unit->object ? unit->object : unit->directory);
	for (size_t i = 0; !reason && i < call->command.sources.count; i++) {
		AUTO_FREE char *source =
			path_resolve_in(unit->directory, call->command.sources.items[i]);
		if (is_off_limits(source, false))
			reason = format("it would compile %s", source);
	}
	if (!reason)
		return NULL;
	// The build may well go on after a command that fails.
	AUTO_FREE char *note = path_join(call->folder, BUILD_REFUSAL_FILE);
	error_destroy(build_file_write(note, str_from(reason)));
	return error_failed("not running the baseline's command: %s", reason);
}

struct error *build_run_compiler(char **words, int *ret_status)
{
	const char *folder = getenv(BUILD_ENV_TRACES), *granularity = getenv(BUILD_ENV_GRANULARITY);
	struct compiler_call call = { .folder = folder ? format("%s", folder) : NULL,
				      .words = words };
	// The compiler's own helpers are not to be launched again.
	unsetenv(BUILD_ENV_TRACES);
	while (words[call.word_count])
		call.word_count++;
	call.wrappers = build_command_wrappers(words, call.word_count);
	struct build_unit *unit = &call.unit;
	build_expand_words(words + call.wrappers, call.word_count - call.wrappers,
			   &unit->arguments);
	call.command = build_command_parse(unit->arguments.items, unit->arguments.count);
	unit->directory = path_resolve(".");
	if (call.command.output)
		unit->object = path_resolve_in(unit->directory, call.command.output);
	AUTO_FREE char *source =
		call.command.compiles ?
			path_resolve_in(unit->directory, call.command.sources.items[0]) :
			NULL;

	struct error *err = call.folder ? check_limits(&call) : NULL;
	if (!err && call.folder && source && !is_probe(source, call.command.output)) {
		unit->compiler = identify(words[call.wrappers]);
		unit->granularity = granularity ? strtol(granularity, NULL, 10) : 0;
		err = trace_compile(&call, ret_status);
	} else if (!err) {
		execvp(words[0], words);
		err = error_failed("%s: cannot run it: %s", words[0], strerror(errno));
		*ret_status = 127;
	}
	build_unit_deinit(unit);
	free(call.command.sources.items);
	free(call.folder);
	return err;
}
