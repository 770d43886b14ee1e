#include "mpi/rank_recording.h"

#include "cluster/launcher.h"
#include "import/mpi/folder.h"
#include "record/recorder.h"
#include "util/nomalloc/identity.h"
#include "util/nomalloc/intern.h"
#include "util/nomalloc/replace.h"
#include "util/path.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define AGENT "mpi"

void rank_recording_deinit(struct rank_recording *rank)
{
	free(rank->folder);
	free(rank->path);
}

struct error *rank_check_agent(void)
{
	AUTO_FREE char *path = agent_path(AGENT);
	return access(path, F_OK) == 0 ? NULL : error_failed(WITHOUT_MPI);
}

/** Beside the agent for its own MPI, lever may have one for the MPI whose launcher started it. */
static const char *choose_agent(void)
{
	const char *other = getenv("OMPI_COMM_WORLD_RANK") ? AGENT "-openmpi" :
			    getenv("MPI_LOCALRANKID")	   ? AGENT "-mpich" :
							     AGENT;
	AUTO_FREE char *path = agent_path(other);
	return access(path, F_OK) == 0 ? other : AGENT;
}

static uint64_t identify_clock(void)
{
	// A time namespace shifts the clock by what this file says, and without one it is all
	// zeros.
	char offsets[256] = "";
	uint64_t boot = lvr_proc_boot();
	lvr_read_text("/proc/self/timens_offsets", offsets, sizeof(offsets));
	return boot ? hash_identity(offsets, strlen(offsets), boot) : 0;
}

struct error *rank_prepare(struct rank_recording *rank, const char *folder,
			   struct strings *environment)
{
	struct job_place place = launcher_place();
	AUTO_FREE char *name = launcher_job_name();
	rank->identity = (struct rank_identity){
		.launch = name ? hash_identity(name, strlen(name), 0) : 0,
		.clock = identify_clock(),
		.rank = place.rank,
		.size = place.size,
	};
	gethostname(rank->identity.host, sizeof(rank->identity.host) - 1);
	size_t size = strlen(folder);
	while (size > 1 && folder[size - 1] == '/')
		size--;
	rank->folder = format("%.*s", (int)size, folder);
	rank->path = rank_file_path(rank->folder, place.rank);

	AUTO_FREE char *clock = format("%llx", (unsigned long long)rank->identity.clock);
	environment_set(environment, RANK_CLOCK_VARIABLE, clock);
	AUTO_FREE char *absolute = path_resolve(rank->folder);
	AUTO_FREE char *job =
		format("%llx:%s", (unsigned long long)rank->identity.launch, absolute);
	environment_set(environment, RANK_JOB_VARIABLE, job);
	if (!place.launched)
		environment_set(environment, RANK_ALONE_VARIABLE, "1");
	struct error *err = rank_check_agent();
	return err ? err : environment_preload(environment, choose_agent());
}

/** Where a trace that was in the folder's place stays, until the command is known to start. */
static char *waiting_path(const struct rank_recording *rank)
{
	return format("%s.old.next", rank->folder);
}

/** Another rank may have put the folder in its place by now, and rename() would move that too. */
static int move_file_away(const struct rank_recording *rank)
{
	AUTO_FREE char *old = format("%s.old", rank->folder);
	AUTO_FREE char *waiting = waiting_path(rank);
	AUTO_FREE char *second = format("%s.old.%u", rank->folder, rank->identity.rank);
	int error = lvr_check_kind(rank->folder, lvr_file_recognize);
	if (!error && (lvr_check_kind(old, lvr_file_recognize) == ERROR_OTHER_KIND ||
		       lvr_check_kind(waiting, lvr_file_recognize) == ERROR_OTHER_KIND))
		error = ERROR_OTHER_KIND_OLD;
	struct stat status;
	if (!error && lstat(old, &status) == 0 && S_ISDIR(status.st_mode))
		error = EISDIR;
	if (error)
		return error;
	if (link(rank->folder, second) != 0)
		return errno;
	error = rename(second, waiting) == 0 ? 0 : errno;
	unlink(second); // It stays if another rank has made the two one file already.
	return error || unlink(rank->folder) == 0 ? error : errno;
}

int rank_make_folder(struct rank_recording *rank)
{
	struct stat status;
	for (int tries = 0, error = 0; mkdir(rank->folder, 0777) != 0; tries++) {
		if (errno != EEXIST)
			return errno;
		bool found = stat(rank->folder, &status) == 0;
		if (found && S_ISDIR(status.st_mode))
			break;
		if (tries == 3 || (found && !S_ISREG(status.st_mode)))
			return error && error != EISDIR ? error : ENOTDIR;
		error = found ? move_file_away(rank) : 0;
	}
	struct rank_head earlier;
	bool replaces = rank_head_read(rank->path, &earlier);
	rank->identity.generation = replaces ? earlier.identity.generation + 1 : 1;
	rank->earlier_size = replaces ? earlier.identity.size : 0;
	return 0;
}

static void attach(struct live_file *file, enum rank_key key, const void *data, size_t size)
{
	if (recording_attach(file, ATTACHMENT_MPI, key, (struct str){ data, size }) != 0)
		file_tally(file, TALLY_DROPPED, 1);
}

void rank_identify(const struct rank_recording *rank, struct live_file *file)
{
	attach(file, RANK_IDENTITY, &rank->identity, sizeof(rank->identity));
}

void rank_note_exit(struct live_file *file, const struct child *child)
{
	struct rank_exit exit = { child->status, child->signal };
	attach(file, RANK_EXIT, &exit, sizeof(exit));
}

static void move_to(const char *from, const char *folder, uint32_t rank)
{
	AUTO_FREE char *to = rank_file_path(folder, rank);
	if (access(from, F_OK) != 0)
		return;
	// It may be an earlier trace's file. This cannot remove a folder, but could a link to one.
	struct stat status;
	if (lstat(folder, &status) == 0 && S_ISREG(status.st_mode) &&
	    lvr_check_kind(folder, lvr_file_recognize) == 0)
		unlink(folder);
	mkdir(folder, 0777);
	rename(from, to);
}

/** Move the files of the ranks from `first` on to the folder `to`; with NULL, delete them. */
static void clear_beyond(const char *folder, uint32_t first, const char *to)
{
	struct rank_numbers ranks = rank_files_list(folder);
	for (size_t i = 0; i < ranks.count; i++) {
		AUTO_FREE char *path = rank_file_path(folder, ranks.items[i]);
		struct rank_head head;
		if (ranks.items[i] < first || !rank_head_read(path, &head))
			continue;
		if (to)
			move_to(path, to, ranks.items[i]);
		else
			unlink(path);
	}
	free(ranks.items);
}

/** Returns NULL unless an earlier trace is waiting to become FOLDER.old. */
static char *find_waiting(const struct rank_recording *rank)
{
	AUTO_FREE char *waiting = waiting_path(rank);
	bool found = access(waiting, F_OK) == 0 && lvr_check_kind(waiting, lvr_file_recognize) == 0;
	return found ? format("%s", waiting) : NULL;
}

void rank_cancel(const struct rank_recording *rank)
{
	// Only the last rank to give up finds the folder empty.
	AUTO_FREE char *waiting = find_waiting(rank);
	if (waiting && rmdir(rank->folder) == 0)
		lvr_rename_if_free(waiting, rank->folder);
}

void rank_keep_old(const struct rank_recording *rank)
{
	AUTO_FREE char *waiting = find_waiting(rank);
	AUTO_FREE char *old_trace = format("%s.old", rank->folder);
	if (waiting)
		rename(waiting, old_trace);

	AUTO_FREE char *folder = realpath(rank->folder, NULL);
	if (!folder)
		return;
	AUTO_FREE char *old_folder = format("%s.old", folder);
	AUTO_FREE char *old = format("%s.old", rank->path);
	move_to(old, old_folder, rank->identity.rank);
	if (rank->identity.rank == 0)
		lvr_sweep_beside(rank->path, SIZE_MAX);
	if (rank->identity.rank == 0 && rank->earlier_size)
		clear_beyond(old_folder, rank->earlier_size, NULL);
	if (rank->identity.rank == 0 && rank->identity.size)
		clear_beyond(folder, rank->identity.size, old_folder);
}
