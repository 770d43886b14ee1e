#include "report/kind.h"

#include "compile/unit.h"
#include "import/sniff.h"
#include "util/input.h"
#include "util/path.h"

#include <fcntl.h>
#include <unistd.h>

// A folder's traces are taken to be all of one kind, so a few of them tell.
#define TRACES_TO_TELL 20

enum content { HOLDS_OTHER, HOLDS_TRACE, HOLDS_CAUSAL, HOLDS_COMPILE, CONTENTS };

static bool has(struct str text, const char *part)
{
	return memmem(text.data, text.size, part, strlen(part));
}

static bool is_causal(struct str head, bool json)
{
	if (!json)
		return has(head, "startup\ttime=") || has(head, "experiment\tselected=");
	const char *end = memchr(head.data, '\n', head.size);
	struct str line = { head.data, end ? (size_t)(end - head.data) : head.size };
	return has(line, "\"type\"") && !has(line, "\"ph\"") &&
	       (has(line, "\"startup\"") || has(line, "\"experiment\""));
}

static bool is_compile(struct str head)
{
	static const char *const marks[] = { "\"ExecuteCompiler\"", "\"inputFiles\"",
					     "\"Processing Header File\"", "\"beginningOfTime\"" };
	bool any = has(head, "\"Source\"") && has(head, "\"detail\"");
	for (size_t i = 0; i < ARRAY_SIZE(marks); i++)
		any |= has(head, marks[i]);
	return any;
}

static enum content content_of(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0)
		return HOLDS_OTHER;
	struct input input;
	struct str head;
	const char *looks;
	input_init(&input, fd, path);
	head.size = input_peek(&input, &head.data);

	enum file_kind kind = sniff(head, &looks);
	enum content content = HOLDS_OTHER;
	if (kind != FILE_IS_LEVER && is_causal(head, kind == FILE_IS_JSON))
		content = HOLDS_CAUSAL;
	else if (kind == FILE_IS_JSON && is_compile(head))
		content = HOLDS_COMPILE;
	else if (kind == FILE_IS_LEVER ||
		 (kind == FILE_IS_JSON && (has(head, "\"ph\"") || has(head, "\"traceEvents\""))))
		content = HOLDS_TRACE;
	input_deinit(&input);
	close(fd);
	return content;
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

static void classify_folder(const char *folder, struct strings ret[INPUT_KINDS])
{
	CLEANUP(strings_deinit) struct strings names = { 0 };
	size_t found[CONTENTS] = { 0 };
	error_destroy(path_list(folder, is_current, &names));
	for (size_t i = 0; i < names.count; i++) {
		const char *name = path_name(names.items[i]);
		bool may_be_causal = strstr(name, ".coz") || strstr(name, ".jsonl");
		if (!may_be_causal && found[HOLDS_TRACE] + found[HOLDS_COMPILE] >= TRACES_TO_TELL)
			continue;
		AUTO_FREE char *path = path_join(folder, names.items[i]);
		enum content content = content_of(path);
		found[content]++;
		if (content == HOLDS_CAUSAL && may_be_causal)
			VECTOR_PUSH(&ret[INPUT_CAUSAL], format("%s", path));
	}
	if (found[HOLDS_COMPILE])
		VECTOR_PUSH(&ret[INPUT_BUILD], format("%s", folder));
	else if (found[HOLDS_TRACE] || !found[HOLDS_CAUSAL])
		VECTOR_PUSH(&ret[INPUT_TRACE], format("%s", folder));
}

void input_classify(const char *path, struct strings ret[INPUT_KINDS])
{
	// One compiler's trace by itself says most as a timeline and a flame graph.
	if (!path_is_folder(path))
		VECTOR_PUSH(&ret[content_of(path) == HOLDS_CAUSAL ? INPUT_CAUSAL : INPUT_TRACE],
			    format("%s", path));
	else if (is_noted_build(path))
		VECTOR_PUSH(&ret[INPUT_BUILD], format("%s", path));
	else
		classify_folder(path, ret);
}
