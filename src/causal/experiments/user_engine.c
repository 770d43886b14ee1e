#include "causal/experiments/user_engine.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/** The pipes that the command inherits lead out of the experiment. Any other was made within it. */
static void note_pipes(struct experiment_shm *experiments)
{
	int ends[2];
	struct stat status;
	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	if (fstat(ends[0], &status) == 0)
		experiments->pipe_device = status.st_dev;
	close(ends[0]);
	close(ends[1]);

	size_t count = 0;
	DIR *folder = opendir("/proc/self/fd");
	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (fstatat(dirfd(folder), entry->d_name, &status, 0) == 0 &&
		    status.st_dev == experiments->pipe_device && count < OUTSIDE_PIPES_MAX)
			experiments->outside_pipes[count++] = status.st_ino;
	}
	if (folder)
		closedir(folder);
}

struct error *user_engine_prepare(struct sampler *sampler, struct strings *environment)
{
	struct experiment_shm *experiments = &sampler->shm->experiments;
	experiments->core_words = (uint32_t)(sysconf(_SC_NPROCESSORS_CONF) + 63) / 64;
	note_pipes(experiments);
	return sampler_prepare(sampler, "causal", environment);
}
