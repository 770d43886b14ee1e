#include "compile/run/scan.h"

#include "compile/command.h"
#include "compile/file.h"
#include "compile/namer.h"
#include "compile/run/process.h"
#include "util/number.h"
#include "util/path.h"
#include "util/pattern.h"

#include <ctype.h>

struct open_file {
	uint32_t file, line;
};

struct scan {
	const char *directory;
	struct build_includes *includes;
	struct build_namer namer;
	VECTOR(struct open_file) stack;
	struct intern folders; // That includes were found in, as the preprocessor spelt them.

	// The last #include, until it is known whether the preprocessor entered its file.
	char *pending;
	bool quoted, next;
	uint32_t pending_line;
};

/** Valid until the next call. */
static const char *resolve(struct scan *scan, const char *path)
{
	AUTO_FREE char *absolute = path_join(scan->directory, path);
	return build_namer_resolve(&scan->namer, str_from(absolute)).data;
}

static uint32_t find_in(struct scan *scan, const char *folder)
{
	AUTO_FREE char *path = path_join(folder, scan->pending);
	uint32_t file = lvr_intern_find(&scan->includes->paths, str_from(resolve(scan, path)));
	return scan->next && file == VECTOR_LAST(&scan->stack).file ? BUILD_NONE : file;
}

/** An include that was skipped is of a file that has been entered before. Which? */
static uint32_t find_skipped(struct scan *scan)
{
	const struct intern *paths = &scan->includes->paths;
	AUTO_FREE char *beside =
		path_folder(intern_get(paths, VECTOR_LAST(&scan->stack).file).data);
	uint32_t file = scan->quoted ? find_in(scan, beside) : BUILD_NONE;
	for (uint32_t i = 0; file == BUILD_NONE && i < intern_count(&scan->folders); i++)
		file = find_in(scan, intern_get(&scan->folders, i).data);

	// It came in by another name, through a folder that nothing else has been found in.
	AUTO_FREE char *tidy = path_tidy(scan->pending);
	AUTO_FREE char *ending = format("/%s", tidy + strspn(tidy, "./"));
	for (uint32_t i = 0; file == BUILD_NONE && i < intern_count(paths); i++) {
		if (str_ends_with(intern_get(paths, i), str_from(ending)))
			file = i;
	}
	return file;
}

static void add_edge(struct scan *scan, uint32_t to)
{
	uint32_t from = VECTOR_LAST(&scan->stack).file;
	if (to != BUILD_NONE && to != from)
		VECTOR_PUSH(
			&scan->includes->edges,
			(struct build_include){ from, to, scan->pending ? scan->pending_line : 0 });
	free(scan->pending);
	scan->pending = NULL;
}

static void settle_pending(struct scan *scan)
{
	if (scan->pending)
		add_edge(scan, find_skipped(scan));
}

static void enter(struct scan *scan, const char *path, bool system)
{
	uint32_t from = VECTOR_LAST(&scan->stack).file;
	// "<built-in>" and "<command line>" are no files: what they include, the source does.
	uint32_t file = *path == '<' ? from :
				       build_includes_add(scan->includes, resolve(scan, path), from,
							  system);
	if (scan->pending && str_ends_with(str_from(path), str_from(scan->pending))) {
		struct str folder = { path, strlen(path) - strlen(scan->pending) };
		AUTO_FREE char *text = format("%.*s.", (int)folder.size, folder.data);
		AUTO_FREE char *beside = path_folder(intern_get(&scan->includes->paths, from).data);
		if (!scan->quoted || strcmp(resolve(scan, text), beside) != 0)
			intern_number(&scan->folders, folder);
	}
	add_edge(scan, file);
	VECTOR_PUSH(&scan->stack, (struct open_file){ file, 1 });
}

bool build_marker_parse(const char *p, const char *end, struct build_marker *ret)
{
	if (p[0] != '#' || p[1] != ' ' || !isdigit((unsigned char)p[2]))
		return false;
	char *after;
	uint32_t line = (uint32_t)strtoul(p + 2, &after, 10);
	char *path = allocate((size_t)(end - p) + 1, 1);
	char *to = path;
	for (p = after + 2; p < end && *p != '"'; p++) {
		// clang writes a byte that is not ASCII in octal.
		if (*p == '\\' && end - p > 3 && strspn(p + 1, "01234567") >= 3) {
			*to++ = (char)((p[1] & 7) << 6 | (p[2] & 7) << 3 | (p[3] & 7));
			p += 3;
		} else {
			p += *p == '\\' && p + 1 < end;
			*to++ = *p;
		}
	}
	size_t flags = p < end ? (size_t)(end - p) : 0;
	*ret = (struct build_marker){ path, line, memchr(p, '1', flags), memchr(p, '2', flags),
				      memchr(p, '3', flags) };
	return true;
}

static void take_marker(struct scan *scan, const struct build_marker *marker)
{
	if (marker->enters) {
		enter(scan, marker->path, marker->system);
	} else if (marker->returns && scan->stack.count > 1) {
		settle_pending(scan);
		scan->stack.count--;
	}
	VECTOR_LAST(&scan->stack).line = marker->line;
}

/** False if the line is no #include. */
static bool take_include(struct scan *scan, const char *p, const char *end)
{
	bool next = strncmp(p, "#include_next ", 14) == 0;
	if (!next && strncmp(p, "#include ", 9) != 0 && strncmp(p, "#import ", 8) != 0)
		return false;
	const char *open = strchr(p, ' ') + 1;
	const char *close =
		open < end && (*open == '<' || *open == '"') ?
			memchr(open + 1, *open == '<' ? '>' : '"', (size_t)(end - open - 1)) :
			NULL;
	if (!close)
		return false;
	settle_pending(scan);
	scan->pending = format("%.*s", (int)(close - open - 1), open + 1);
	scan->quoted = *open == '"';
	scan->next = next;
	// clang prints an -include as if "<built-in>" had one, and that stands for the source.
	bool forced = scan->stack.count > 1 && VECTOR_LAST(&scan->stack).file == 0;
	scan->pending_line = forced ? 0 : VECTOR_LAST(&scan->stack).line;
	return true;
}

size_t build_scan_text(char *text, size_t size, const struct build_unit *unit,
		       struct build_includes *ret)
{
	struct scan scan = { .directory = unit->directory, .includes = ret };
	VECTOR_PUSH(&scan.stack,
		    (struct open_file){
			    build_includes_add(ret, resolve(&scan, unit->source), 0, false), 1 });
	char *to = text;
	for (char *p = text, *end; p < text + size; p = end + 1) {
		end = memchr(p, '\n', (size_t)(text + size - p));
		end = end ? end : text + size;
		bool kept = true;
		struct build_marker marker;
		if (build_marker_parse(p, end, &marker)) {
			take_marker(&scan, &marker);
			free(marker.path);
		} else {
			kept = *p != '#' || !take_include(&scan, p, end);
			ret->files.items[VECTOR_LAST(&scan.stack).file].lines +=
				kept && p + strspn(p, " \t\r") < end;
			VECTOR_LAST(&scan.stack).line++;
		}
		size_t length = kept ? (size_t)(end - p) : 0;
		to = (char *)memmove(to, p, length) + length;
		if (end < text + size)
			*to++ = '\n';
	}
	settle_pending(&scan);
	*to = '\0';
	ret->code_lines = build_count_code_lines((struct str){ text, (size_t)(to - text) });
	build_namer_deinit(&scan.namer);
	lvr_intern_deinit(&scan.folders);
	free(scan.stack.items);
	return (size_t)(to - text);
}

bool build_option_is_of_output(const char *word)
{
	static const char *const options[] = {
		"-c",	      "-S",	      "-P",	"-dc",	   "-dw",
		"-ptx",	      "--ptx",	      "-cubin", "--cubin", "-fatbin",
		"--fatbin",   "--compile",    "-keep",	"--keep",  "--device-c",
		"--device-w", "--precompile", "-odir",	NULL
	};
	static const char *const families[] = { "-M*",
						"-Wp,-M*",
						"-ftime-trace*",
						"-fdeps-*",
						"-fmodule-output*",
						"-save-temps*",
						"--save-temps*",
						"--output-file*",
						"-fdevice-time*",
						"--fdevice-time*",
						"--dependency-output*",
						"--generate-dependencies*",
						"--serialize-diagnostics*",
						"-fdump-*",
						"-fopt-info*",
						"-foptimization-record-file=*",
						"-fproc-stat-report*",
						"-Wa,-a*",
						"-dump*",
						"-time=*",
						NULL };
	return globs_match(word, options) || globs_match(word, families) ||
	       (strncmp(word, "-o", 2) == 0 && strncmp(word, "-opt", 4) != 0);
}

static bool is_architecture(const char *word)
{
	return strncmp(word, "-gencode", 8) == 0 || strncmp(word, "--generate-code", 15) == 0;
}

void build_scan_command(const struct build_unit *unit, struct strings *ret)
{
	char *const *words = unit->arguments.items;
	size_t count = unit->arguments.count, architectures = 0;
	struct build_command command = build_command_parse(words, count);
	for (size_t i = 0, size; i < count; i += size) {
		size = build_option_size(words + i, count - i);
		bool dropped = build_option_is_of_output(words[i]) ||
			       strcmp(words[i], "-Werror") == 0 ||
			       (size == 2 && strcmp(words[i + 1], "-emit-pch") == 0);
		// nvcc preprocesses for only one architecture at a time.
		if (is_architecture(words[i])) {
			size = strchr(words[i], '=') || i + 1 == count ? 1 : 2;
			dropped = architectures++;
		}
		for (size_t j = 0; j < command.sources.count && command.sources.count > 1; j++) {
			AUTO_FREE char *source =
				command.sources.items[j] == words[i] ?
					path_resolve_in(unit->directory, words[i]) :
					NULL;
			dropped |= source && strcmp(source, unit->source) != 0;
		}
		if (!dropped)
			build_words_add(ret, words[i], size == 2 ? words[i + 1] : NULL, NULL);
	}
	build_words_add(ret, "-E", "-w", NULL);
	if (unit->compiler == COMPILER_NVCC)
		build_words_add(ret, "-Xcompiler", NULL);
	free(command.sources.items);
}

/** A compiler would print nothing for it, but its own line markers name the headers. */
static struct error *scan_preprocessed(const struct build_unit *unit, struct build_includes *ret)
{
	AUTO_FREE char *text = NULL;
	size_t size = 0;
	struct error *err = document_read(unit->source, &text, &size);
	if (!err)
		build_scan_text(text, size, unit, ret);
	return err;
}

struct error *build_scan(const struct build_unit *unit, const char *keep_at,
			 struct build_includes *ret)
{
	if (build_is_preprocessed(unit->source))
		return scan_preprocessed(unit, ret);
	CLEANUP(strings_deinit) struct strings words = { 0 };
	CLEANUP(lvr_buffer_deinit) struct buffer text = { 0 };
	build_scan_command(unit, &words);
	build_words_add(&words, "-dI", NULL);
	struct error *err = build_process_run(&(struct build_process){
		words.items, unit->directory, .output = &text, .errors = ERRORS_DROPPED });
	if (err)
		return err;
	size_t size = build_scan_text(text.data, text.size, unit, ret);
	return keep_at ? build_file_write(keep_at, (struct str){ text.data, size }) : NULL;
}
