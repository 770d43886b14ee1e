#include "report/commands/inputs.h"

#include "util/nomalloc/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BLOCK (1 << 20)

static struct error *copy(int from, const char *name, int *ret)
{
	const char *folder = getenv("TMPDIR");
	folder = folder && *folder ? folder : "/tmp";
	AUTO_FREE char *path = format("%s/lever-XXXXXX", folder);
	AUTO_FREE char *block = allocate(1, BLOCK);
	*ret = mkostemp(path, O_CLOEXEC);
	int error = *ret < 0 ? errno : 0;
	if (!error)
		unlink(path);
	for (ssize_t size; !error && (size = read(from, block, BLOCK));) {
		if (size < 0 && errno != EINTR)
			return error_failed("%s: %s", name, strerror(errno));
		error = size > 0 ? lvr_write(*ret, block, (size_t)size, -1) : 0;
	}
	return error ? error_failed("%s: cannot keep a copy in %s: %s; set TMPDIR", name, folder,
				    strerror(error)) :
		       NULL;
}

/** `*path` becomes one that can be read again and again. */
static struct error *make_readable(struct report_inputs *inputs, const char **path)
{
	struct stat status;
	bool standard = strcmp(*path, "-") == 0;
	if (!standard && (stat(*path, &status) != 0 || !S_ISFIFO(status.st_mode)))
		return NULL;
	struct spooled spooled = { .name = standard ? "stdin" : *path };
	int from = standard ? dup(STDIN_FILENO) : open(*path, O_RDONLY | O_CLOEXEC);
	if (from < 0)
		return error_failed("%s: %s", spooled.name, strerror(errno));
	struct error *err = copy(from, spooled.name, &spooled.fd);
	close(from);
	*path = spooled.path = format("/proc/self/fd/%d", spooled.fd);
	VECTOR_PUSH(&inputs->spools, spooled);
	return err;
}

static struct error *add(struct report_inputs *inputs, const char *path, int kind,
			 struct strings ret[INPUT_KINDS])
{
	struct error *err = make_readable(inputs, &path);
	if (!err && kind >= 0)
		VECTOR_PUSH(&ret[kind], format("%s", path));
	else if (!err)
		input_classify(path, ret);
	return err;
}

static struct error *read_baseline(struct report_inputs *inputs, const char *path, int kind)
{
	static const char *const nouns[INPUT_KINDS] = { "trace", "causal profile", "build" };
	struct strings found[INPUT_KINDS] = { 0 };
	struct error *err = strcmp(path, "-") != 0 && access(path, F_OK) != 0 ?
				    error_failed("%s: %s", path, strerror(errno)) :
				    add(inputs, path, kind, found);
	inputs->compared = found[INPUT_BUILD].count ? INPUT_BUILD : INPUT_TRACE;
	if (found[inputs->compared].count)
		inputs->baseline = format("%s", found[inputs->compared].items[0]);
	for (int i = 0; i < INPUT_KINDS; i++)
		strings_deinit(&found[i]);
	if (err)
		return err;

	size_t count = inputs->paths[inputs->compared].count;
	if (!inputs->baseline)
		return error_usage("--baseline: %s is a causal profile; only traces and builds can "
				   "be compared",
				   path);
	if (!count)
		return error_usage("--baseline: %s is taken for a %s, but no input is one", path,
				   nouns[inputs->compared]);
	if (count > 1)
		return error_usage("--baseline needs one %s to compare, not %zu; put repeated runs "
				   "in a folder, and name that",
				   nouns[inputs->compared], count);
	return NULL;
}

struct error *report_inputs_read(struct report_inputs *inputs, const struct arguments *arguments)
{
	int kind = arguments_choice(arguments, "as", -1);
	const char *baseline = arguments_get(arguments, "baseline");
	struct error *err = NULL;
	for (size_t i = 0; i < arguments->operand_count && !err; i++)
		err = add(inputs, arguments->operands[i], kind, inputs->paths);
	return err || !baseline ? err : read_baseline(inputs, baseline, kind);
}

void report_inputs_deinit(struct report_inputs *inputs)
{
	for (int kind = 0; kind < INPUT_KINDS; kind++)
		strings_deinit(&inputs->paths[kind]);
	for (size_t i = 0; i < inputs->spools.count; i++) {
		if (inputs->spools.items[i].fd >= 0)
			close(inputs->spools.items[i].fd);
		free(inputs->spools.items[i].path);
	}
	free(inputs->spools.items);
	free(inputs->baseline);
}

char *report_inputs_rename(const struct report_inputs *inputs, const char *text)
{
	char *renamed = format("%s", text);
	// The last has the highest number, of which an earlier one may be the start.
	for (size_t i = inputs->spools.count; i-- > 0;) {
		const struct spooled *spooled = &inputs->spools.items[i];
		for (size_t done = 0; strstr(renamed + done, spooled->path);) {
			AUTO_FREE char *before = renamed;
			int at = (int)(strstr(before + done, spooled->path) - before);
			renamed = format("%.*s%s%s", at, before, spooled->name,
					 before + at + strlen(spooled->path));
			done = (size_t)at + strlen(spooled->name);
		}
	}
	return renamed;
}
