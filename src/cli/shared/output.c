#include "cli/shared/output.h"

#include "cli/shared/print.h"
#include "format/file.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct out *current;

static void remove_and_die(int number)
{
	unlink(current->temporary);
	signal(number, SIG_DFL);
	raise(number);
}

static struct error *cannot_write(const char *path, int error)
{
	return error ? error_failed("cannot write %s: %s", path, lvr_file_strerror(error)) : NULL;
}

struct error *output_open(struct out *out, const char *path, file_kind *kind)
{
	static const int interruptions[] = { SIGINT, SIGTERM, SIGHUP };
	current = out;
	for (size_t i = 0; i < ARRAY_SIZE(interruptions); i++) {
		if (signal(interruptions[i], remove_and_die) == SIG_IGN)
			signal(interruptions[i], SIG_IGN);
	}
	survive_file_size_limit();
	if (strcmp(path, "-") == 0)
		return cannot_write(path, lvr_out_open_fd(out, STDOUT_FILENO));
	int error = lvr_out_create(out, path, kind);
	if (!error && out->temporary[0])
		lvr_sweep_beside(out->path, SIZE_MAX);
	return cannot_write(path, error);
}

struct error *output_close(struct out *out, const char *path, struct error *err)
{
	if (err)
		out->error = ECANCELED;
	int error = lvr_out_close(out);
	return err ? err : cannot_write(path, error);
}

struct error *output_check_not(const char *path, const char *input)
{
	struct stat out, in;
	if (stat(path, &out) == 0 && stat(input, &in) == 0 && in.st_dev == out.st_dev &&
	    in.st_ino == out.st_ino)
		return error_usage("%s is the input; choose another name for the output", path);
	return NULL;
}
