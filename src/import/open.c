#include "import/open.h"

#include "util/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct error *file_begin(const char *path, struct input *ret)
{
	bool standard = strcmp(path, "-") == 0;
	const char *name = standard ? "stdin" : path;
	int fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_failed("%s: %s", name, strerror(errno));
	input_init(ret, fd, name);
	return NULL;
}

void file_end(struct input *input)
{
	if (input->fd >= 0) // Unless a reader has taken it.
		close(input->fd);
	input_deinit(input);
}

struct opened_file file_load(struct input *input, const struct load_options *options)
{
	struct stat status;
	if (options->reports_progress && fstat(input->fd, &status) == 0)
		progress_step("reading", input->name,
			      S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0);

	struct opened_file file = { .importer = importer_find_trace(input) };
	const char *head;
	if (input->error)
		file.error = input_take_error(input);
	else if (file.importer->read)
		file.error = store_load(input, options, file.importer->read, &file.trace);
	else if (file.importer->load)
		file.error = file.importer->load(input, options, &file.trace);
	else if (input->damage && !input_peek(input, &head))
		file.error = error_create(ERROR_NOT_A_TRACE, "%s: %s; it has no whole event",
					  input->name, input->damage);
	else
		file.error = error_create(ERROR_NOT_A_TRACE, "%s: %s; see 'lever help formats'",
					  input->name, file.importer->name);
	return file;
}

struct opened_file file_open(const char *path, const struct load_options *options)
{
	struct input input = { 0 };
	struct opened_file file = { .error = file_begin(path, &input) };
	if (file.error)
		return file;
	file = file_load(&input, options);
	file_end(&input);
	return file;
}

struct error *file_adopt(struct opened_file file, struct catalog *catalog, struct trace **ret)
{
	struct error *err = file.error;
	if (!err)
		err = (file.importer->read ? store_adopt : file.importer->adopt)(file.trace,
										 catalog);
	if (err)
		trace_destroy(file.trace);
	else
		*ret = file.trace;
	return err;
}

void file_discard(struct opened_file file)
{
	error_destroy(file.error);
	trace_destroy(file.trace);
}
