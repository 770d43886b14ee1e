#include "causal/commands/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static struct causal_file *start(struct study_listener *listener,
				 const struct causal_profile *profile)
{
	struct causal_file *file = CONTAINER_OF(listener, struct causal_file, listener);
	struct timespec now;
	if (file->started)
		return file;
	file->started = true;
	clock_gettime(CLOCK_REALTIME, &now);
	out_text(&file->out, file->lacks_newline ? "\n" : "");
	coz_write_startup(file->writer, now.tv_sec * NS_PER_S + now.tv_nsec, file->engine,
			  profile->build);
	return file;
}

static void write_experiments(struct study_listener *listener, const struct causal_profile *profile,
			      size_t first)
{
	struct causal_file *file = start(listener, profile);
	for (size_t i = first; i < profile->experiments.count; i++)
		coz_write_experiment(file->writer, profile, &profile->experiments.items[i]);
	lvr_out_flush(&file->out);
}

static void write_totals(struct study_listener *listener, const struct causal_profile *profile,
			 uint32_t target, struct causal_totals more, int64_t runtime_ns)
{
	struct causal_file *file = start(listener, profile);
	if (target == UINT32_MAX)
		coz_write_runtime(file->writer, runtime_ns, more);
	else
		coz_write_samples(file->writer, &profile->targets.items[target], more);
	lvr_out_flush(&file->out);
}

static bool starts_with_record(struct str start)
{
	static const char *const starts[] = { "startup\t", "experiment\t", "{\"type\":\"startup\"",
					      "{\"type\": \"startup\"" };
	bool any = false;
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		any |= start.size >= strlen(starts[i]) &&
		       memcmp(start.data, starts[i], strlen(starts[i])) == 0;
	return any;
}

static struct error *check_contents(struct causal_file *file, int fd, bool *json)
{
	struct stat status;
	char start[4096], last = '\n';
	if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
		return NULL;
	ssize_t size = lvr_read(fd, start, sizeof(start), 0);
	lvr_read(fd, &last, 1, (uint64_t)status.st_size - 1);
	if (size <= 0 || !starts_with_record((struct str){ start, (size_t)size }))
		return error_failed(
			"%s: there is a file there that is no plain causal profile, so it "
			"cannot be added to; choose another with -o",
			file->path);
	*json = start[0] == '{';
	file->lacks_newline = last != '\n';
	return NULL;
}

struct error *causal_file_open(struct causal_file *file, const char *path)
{
	*file = (struct causal_file){ .listener = { write_experiments, write_totals },
				      .path = path };
	int fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC);
	if (fd < 0 && errno == ENOENT) {
		fd = open(path, O_RDWR | O_APPEND | O_CLOEXEC | O_CREAT, 0666);
		file->created = true;
	}
	if (fd < 0)
		return error_failed("cannot write to %s: %s; choose another place with -o", path,
				    strerror(errno));
	bool json = str_ends_with(str_from(path), STR(".jsonl")) ||
		    str_ends_with(str_from(path), STR(".json"));
	struct error *err = check_contents(file, fd, &json);
	if (err) {
		close(fd);
		return err;
	}
	must(lvr_out_open_fd(&file->out, fd) == 0);
	file->writer = (struct coz_writer){ &file->out, json };
	return NULL;
}

struct error *causal_file_close(struct causal_file *file)
{
	int fd = file->out.fd, error = lvr_out_close(&file->out);
	if (file->created && lseek(fd, 0, SEEK_END) == 0)
		unlink(file->path);
	if (close(fd) != 0 && !error)
		error = errno;
	return error ? error_failed("cannot write to %s: %s; the experiments before that are kept",
				    file->path, strerror(error)) :
		       NULL;
}
