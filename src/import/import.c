#include "import/import.h"

#include "base/units.h"
#include "import/lever.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

/** Copy a pipe to a file with no name, since a .lever trace is read out of order. */
static int spool(int from, int *ret)
{
	const char *folder = getenv("TMPDIR");
	AUTO_FREE char *path = format("%s/lever-XXXXXX", folder && *folder ? folder : "/tmp");
	int to = mkostemp(path, O_CLOEXEC);
	if (to < 0)
		return errno;
	unlink(path);

	char block[64 << 10];
	int error = 0;
	for (ssize_t n; !error && (n = read(from, block, sizeof(block))) != 0;)
		error = n < 0 ? errno : lvr_write(to, block, (size_t)n, -1);
	if (error)
		close(to);
	*ret = to;
	return error;
}

static struct error *open_file(struct import *import, const char *path, struct trace **ret)
{
	bool standard = strcmp(path, "-") == 0;
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return error_failed("%s: %s", path, strerror(errno));
	path = standard ? "stdin" : path;

	if (lseek(fd, 0, SEEK_CUR) < 0) {
		int pipe = fd, error = spool(pipe, &fd);
		close(pipe);
		if (error)
			return error_failed("%s: cannot keep a copy in TMPDIR: %s", path,
					    strerror(error));
	}
	char magic[sizeof(FILE_MAGIC) - 1];
	ssize_t got = lvr_read(fd, magic, sizeof(magic), 0);
	if (got == sizeof(magic) && memcmp(magic, FILE_MAGIC, sizeof(magic)) == 0)
		return lever_trace_open(path, fd, import->catalog, ret);
	close(fd);
	if (got < 0)
		return error_failed("%s: %s", path, strerror((int)-got));
	return error_create(ERROR_NOT_A_TRACE, "%s: %s; see 'lever help formats'", path,
			    got ? "not a known trace format" : "the file is empty");
}

static struct error *import_file(struct import *import, const char *path)
{
	struct trace *trace = NULL;
	struct error *err = open_file(import, path, &trace);
	return err ? err : import->take(import, trace);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
	return strcmp((*a)->fts_name, (*b)->fts_name);
}

static struct error *import_folder(struct import *import, char *folder)
{
	FTS *walk = fts_open((char *[]){ folder, NULL }, FTS_LOGICAL | FTS_NOCHDIR, by_name);
	if (!walk)
		return error_failed("%s: %s", folder, strerror(errno));

	struct error *err = NULL;
	size_t taken = 0, skipped = 0;
	AUTO_FREE char *example = NULL;
	for (FTSENT *entry; !err && (entry = fts_read(walk));) {
		if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
			fts_set(walk, entry, FTS_SKIP);
		} else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR) {
			err = error_failed("%s: %s", entry->fts_path, strerror(entry->fts_errno));
		} else if (entry->fts_info == FTS_F) {
			// What an earlier run left would count that program twice.
			bool old = str_ends_with(str_from(entry->fts_name), STR(".old"));
			err = old ? NULL : import_file(import, entry->fts_path);
			if (!old && (!err || err->kind != ERROR_NOT_A_TRACE)) {
				taken++;
				continue;
			}
			error_destroy(err);
			err = NULL;
			if (!skipped++)
				example = format("%s", entry->fts_path);
		}
	}
	fts_close(walk);

	if (!err && !taken)
		return error_failed("%s: no traces in this folder; see 'lever help formats'",
				    folder);
	if (!err && skipped)
		result_warn(import->result, "%s: skipped %zu file%s that %s no trace or .old: %s%s",
			    folder, skipped, plural(skipped), skipped == 1 ? "is" : "are", example,
			    skipped == 1 ? "" : ", ...");
	return err;
}

static struct error *import_path(struct import *import, char *path)
{
	struct stat status;
	if (strcmp(path, "-") == 0)
		return import_file(import, path);
	if (stat(path, &status) == 0)
		return S_ISDIR(status.st_mode) ? import_folder(import, path) :
						 import_file(import, path);

	AUTO_FREE char *recording = format("%s.lever", path);
	if (!str_ends_with(str_from(path), STR(".json")) || access(recording, F_OK) != 0)
		return import_file(import, path);
	result_warn(import->result, "%s: its session never ended; reading %s", path, recording);
	return import_file(import, recording);
}

struct error *import_paths(struct import *import, char *const *paths, size_t count)
{
	struct error *err = NULL;
	for (size_t i = 0; i < count && !err; i++)
		err = import_path(import, paths[i]);
	return err;
}
