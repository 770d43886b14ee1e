#include "zones/diff/runner.h"

#include "util/nomalloc/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SHELL_CHARACTERS "|&;<>()$`\\\"'*?[]#~{}!\n"
#define BLANKS " \t"
#define COMPLAINT_MAX 400 // Bytes from the end of a failed command's stderr.

static void add_shell_words(struct strings *words, const char *line)
{
	strings_add(words, "/bin/sh");
	strings_add(words, "-c");
	strings_add(words, "%s", line);
}

/** False if the line needs a shell, as does one that starts with a variable or a built-in. */
static bool split_plain(const char *line, struct strings *ret)
{
	if (strpbrk(line, SHELL_CHARACTERS))
		return false;
	for (line += strspn(line, BLANKS); *line; line += strspn(line, BLANKS)) {
		size_t size = strcspn(line, BLANKS);
		strings_add(ret, "%.*s", (int)size, line);
		line += size;
	}
	AUTO_FREE char *program = ret->count ? child_find(ret->items[0]) : NULL;
	return program;
}

struct error *runner_init(struct runner *runner, char *const commands[SIDES], const char *prepare)
{
	int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	*runner = (struct runner){ .commands = commands,
				   .prepare = prepare,
				   .deadline = INT64_MAX,
				   .streams = { null, null, memfd_create("stderr", MFD_CLOEXEC) } };
	if (null < 0 || runner->streams[STDERR_FILENO] < 0)
		return error_failed("cannot set the commands' output aside: %s", strerror(errno));

	// A shell adds a millisecond, so it is used only if needed, and then for both.
	bool is_plain = true;
	for (enum side side = SIDE_BASELINE; side < SIDES; side++)
		is_plain &= split_plain(commands[side], &runner->words[side]);
	for (enum side side = SIDE_BASELINE; side < SIDES && !is_plain; side++) {
		strings_deinit(&runner->words[side]);
		add_shell_words(&runner->words[side], commands[side]);
	}
	environment_init(&runner->environment);
	child_init(&runner->child);
	runner->child.streams = runner->streams;
	return NULL;
}

void runner_deinit(struct runner *runner)
{
	for (enum side side = SIDE_BASELINE; side < SIDES; side++)
		strings_deinit(&runner->words[side]);
	strings_deinit(&runner->environment);
	close(runner->streams[STDIN_FILENO]);
	close(runner->streams[STDERR_FILENO]);
}

static struct error *complain(const struct runner *runner, const char *role, const char *line)
{
	int log = runner->streams[STDERR_FILENO];
	char tail[COMPLAINT_MAX + 1] = "";
	off_t from = GREATER(lseek(log, 0, SEEK_END) - COMPLAINT_MAX, 0);
	ssize_t size = pread(log, tail, COMPLAINT_MAX, from);
	while (size > 0 && tail[size - 1] == '\n')
		tail[--size] = '\0';
	for (char *newline = tail; (newline = strchr(newline, '\n'));)
		*newline = ' ';

	const struct child *child = &runner->child;
	AUTO_FREE char *ending = child->signal ? format("was killed by signal %d (%s)",
							child->signal, strsignal(child->signal)) :
						 format("exited with status %d", child->status);
	return error_failed("the %s command (%s) %s%s%s%s", role, line, ending, *tail ? ": " : "",
			    from ? "..." : "", tail);
}

/** `words` ends with NULL. `role` and `line` are for the error. */
static struct error *run_words(struct runner *runner, char *const *words, const char *role,
			       const char *line)
{
	struct child *child = &runner->child;
	int log = runner->streams[STDERR_FILENO];
	if (ftruncate(log, 0) != 0 || lseek(log, 0, SEEK_SET) != 0)
		return error_failed("cannot set the commands' output aside: %s", strerror(errno));
	struct error *err = child_start(child, words, &runner->environment);
	if (err)
		return err;
	if (!child_wait_for(child, runner->deadline - lvr_monotonic_ns())) {
		child_end(child);
		runner->stop = RUNNER_TIMED_OUT;
	}
	// Ctrl-C may have ended the command before lever took its own signal.
	if (child->interrupted || child_is_interrupted(child, 0))
		runner->stop = RUNNER_INTERRUPTED;
	return child->status && !runner->stop ? complain(runner, role, line) : NULL;
}

struct error *runner_run(struct runner *runner, enum side side, const char *const *wrapper)
{
	CLEANUP(strings_deinit) struct strings words = { 0 };
	if (runner->prepare) {
		add_shell_words(&words, runner->prepare);
		VECTOR_PUSH(&words, NULL);
		struct error *err = run_words(runner, words.items, "--prepare", runner->prepare);
		if (err || runner->stop)
			return err;
		strings_deinit(&words);
	}
	for (; wrapper && *wrapper; wrapper++)
		strings_add(&words, "%s", *wrapper);
	for (size_t i = 0; i < runner->words[side].count; i++)
		strings_add(&words, "%s", runner->words[side].items[i]);
	VECTOR_PUSH(&words, NULL);
	return run_words(runner, words.items, side_names[side], runner->commands[side]);
}
