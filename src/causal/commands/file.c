#include "causal/commands/file.h"

#include "causal/coz_read.h"
#include "util/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *cannot_write(const char *path, int error)
{
	return error_failed("cannot write to %s: %s; choose another place with -o", path,
			    strerror(error));
}

/** Check what is in it, and take on its form. Pipes and terminals are just written to. */
static bool is_profile(struct causal_file *file, int fd)
{
	struct stat status;
	if (fstat(fd, &status) != 0 || S_ISBLK(status.st_mode))
		return false;
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return true;
	AUTO_FREE char *start = allocate(COZ_LINE_MAX + 1, 1);
	char last = '\n';
	lvr_read(fd, start, COZ_LINE_MAX, 0);
	lvr_read(fd, &last, 1, (uint64_t)status.st_size - 1);
	start[strcspn(start, "\r\n")] = '\0';
	file->writer.json = start[0] == '{';
	file->lacks_newline = last != '\n';
	return coz_starts_profile(start);
}

/** Takes `fd`, which is what open() gave. */
static struct error *adopt(struct causal_file *file, int fd)
{
	if (fd < 0)
		return cannot_write(file->path, errno);
	if (!is_profile(file, fd)) {
		close(fd);
		return error_failed(
			"%s: there is a file there that is no plain causal profile, so it "
			"cannot be added to; choose another with -o",
			file->path);
	}
	must(lvr_out_open_fd(&file->out, fd) == 0);
	return NULL;
}

/** Get ready for a record. NULL if there is no file to put it in. */
static struct causal_file *start(struct study_listener *listener)
{
	struct causal_file *file = CONTAINER_OF(listener, struct causal_file, listener);
	if (file->out.fd < 0 && !file->error)
		file->error = adopt(
			file, open(file->path, O_RDWR | O_APPEND | O_CLOEXEC | O_CREAT, 0666));
	if (file->error)
		return NULL;
	if (!build_watch_update(&file->builds, &file->study->counts) && file->started)
		return file;

	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	out_text(&file->out, file->lacks_newline && !file->started ? "\n" : "");
	file->started = true;
	file->writer.run = file->study->run;
	coz_write_startup(file->writer, now.tv_sec * NS_PER_S + now.tv_nsec, file->engine,
			  &file->builds.build);
	return file;
}

static void write_experiments(struct study_listener *listener, const struct causal_profile *profile,
			      size_t first)
{
	struct causal_file *file = start(listener);
	if (!file)
		return;
	for (size_t i = first; i < profile->experiments.count; i++)
		coz_write_experiment(file->writer, profile, &profile->experiments.items[i]);
	lvr_out_flush(&file->out);
}

static void write_totals(struct study_listener *listener, const struct causal_profile *profile,
			 uint32_t target, struct causal_totals more, int64_t runtime_ns)
{
	struct causal_file *file = start(listener);
	if (!file)
		return;
	if (target == UINT32_MAX)
		coz_write_runtime(file->writer, runtime_ns, more);
	else
		coz_write_samples(file->writer, &profile->targets.items[target], more);
	lvr_out_flush(&file->out);
}

/** Whether a file could be made there, by a trial under another name. */
static struct error *check_folder(const char *path)
{
	AUTO_FREE char *folder = path_folder(path);
	AUTO_FREE char *trial = path_join(folder, ".lever-XXXXXX");
	if (!*path_name(path))
		return cannot_write(path, ENOENT);
	int fd = mkostemp(trial, O_CLOEXEC);
	if (fd < 0)
		return cannot_write(path, errno);
	unlink(trial);
	close(fd);
	return NULL;
}

struct error *causal_file_open(struct causal_file *file, const char *path,
			       const struct study *study)
{
	*file = (struct causal_file){ .listener = { write_experiments, write_totals },
				      .path = path,
				      .study = study,
				      .out.fd = -1,
				      .writer.out = &file->out };
	file->writer.json = str_ends_with(str_from(path), STR(".jsonl")) ||
			    str_ends_with(str_from(path), STR(".json"));
	int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	return fd < 0 && errno == ENOENT ? check_folder(path) : adopt(file, fd);
}

struct error *causal_file_close(struct causal_file *file)
{
	build_watch_deinit(&file->builds);
	if (file->out.fd < 0)
		return file->error;
	int fd = file->out.fd, error = lvr_out_close(&file->out);
	if (close(fd) != 0 && !error)
		error = errno;
	return error ? error_failed("cannot write to %s: %s; the experiments before that are kept",
				    file->path, strerror(error)) :
		       NULL;
}
