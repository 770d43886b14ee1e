#include "import/open.h"

#include "import/lever.h"
#include "import/sniff.h"
#include "util/progress.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/** Copy a stream to a file with no name, since a .lever trace is read out of order. */
static struct error *spool(struct input *input, int *ret)
{
	const char *folder = getenv("TMPDIR");
	folder = folder && *folder ? folder : "/tmp";
	AUTO_FREE char *path = format("%s/lever-XXXXXX", folder);
	AUTO_FREE char *block = allocate(1, CHROME_SEGMENT);
	*ret = mkostemp(path, O_CLOEXEC);
	int error = *ret < 0 ? errno : 0;
	if (!error)
		unlink(path);
	for (size_t size; !error && (size = input_read(input, block, CHROME_SEGMENT));)
		error = lvr_write(*ret, block, size, -1);
	if (error)
		return error_failed("%s: cannot keep a copy in %s: %s; set TMPDIR", input->name,
				    folder, strerror(error));
	return input_take_error(input);
}

struct opened_file file_open(const char *path, const struct chrome_options *options)
{
	bool standard = strcmp(path, "-") == 0;
	struct opened_file file = { .lever_fd = -1, .name = standard ? "stdin" : path };
	struct stat status;
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &status) != 0) {
		file.error = error_failed("%s: %s", file.name, strerror(errno));
		return file;
	}
	if (options->reports_progress)
		progress_step("reading", file.name,
			      S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0);

	CLEANUP(input_deinit) struct input input;
	input_init(&input, fd, file.name);
	struct str head;
	const char *looks;
	head.size = input_peek(&input, &head.data);
	enum file_kind kind = sniff(head, &looks);

	if (input.error) {
		file.error = input_take_error(&input);
	} else if (kind == FILE_IS_JSON) {
		file.error = chrome_load(&input, options, &file.chrome);
	} else if (kind == FILE_IS_OTHER && input.damage && !head.size) {
		file.error = error_create(ERROR_NOT_A_TRACE, "%s: %s; it has no whole event",
					  file.name, input.damage);
	} else if (kind == FILE_IS_OTHER) {
		file.error = error_create(ERROR_NOT_A_TRACE, "%s: %s; see 'lever help formats'",
					  file.name, looks);
	} else if (input.seekable) {
		file.lever_fd = fd;
		return file;
	} else {
		file.error = spool(&input, &file.lever_fd);
	}
	close(fd);
	return file;
}

struct error *file_adopt(struct opened_file file, struct catalog *catalog, struct trace **ret)
{
	if (file.error) {
		struct error *err = file.error;
		file.error = NULL;
		file_discard(file);
		return err;
	}
	if (!file.chrome)
		return lever_trace_open(file.name, file.lever_fd, catalog, ret);
	chrome_adopt(file.chrome, catalog);
	*ret = file.chrome;
	return NULL;
}

void file_discard(struct opened_file file)
{
	error_destroy(file.error);
	trace_destroy(file.chrome);
	if (file.lever_fd >= 0)
		close(file.lever_fd);
}
