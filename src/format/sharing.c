#include "format/sharing.h"

#include "util/nomalloc/hash.h"
#include "util/nomalloc/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum lock_byte { GATE, PRESENCE };

// The gate's holder may be converting a large trace. It may also have been stopped for good.
#define GATE_PATIENCE_NS (60 * NS_PER_S)
#define NAP_MAX_NS (4 * NS_PER_MS)
// Each new start means that another process has got on, so only a broken file system needs a limit.
#define STARTS_MAX 10000
// A program's start should not wait for the listing of a huge folder.
#define SWEEP_ENTRIES_MAX 2000

static int set_lock(int fd, enum lock_byte byte, short type)
{
	struct flock lock = { .l_type = type, .l_start = byte, .l_len = 1 };
	return fcntl(fd, F_OFD_SETLK, &lock) == 0 ? 0 : errno;
}

/** 1 if another description holds either lock, 0 if none does, and -1 if there are no locks. */
static int find_others(int fd)
{
	struct flock lock = { .l_type = F_WRLCK, .l_start = GATE, .l_len = 2 };
	return fcntl(fd, F_OFD_GETLK, &lock) != 0 ? -1 : lock.l_type != F_UNLCK;
}

bool lvr_file_is_live(int fd)
{
	return find_others(fd) > 0;
}

static bool gate_is_taken(int fd)
{
	int error = set_lock(fd, GATE, F_WRLCK);
	// A read-only trace can only be moved away. Those who want to do so settle it by flock().
	if (error == EBADF)
		return flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
	return error == EAGAIN || error == EACCES;
}

static void release_gate(struct live_file *file)
{
	if (file->gate_fd < 0)
		return;
	// Closing is not enough if another thread has forked meanwhile.
	set_lock(file->gate_fd, GATE, F_UNLCK);
	if ((fcntl(file->gate_fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		flock(file->gate_fd, LOCK_UN);
	close(file->gate_fd);
	file->gate_fd = -1;
}

/** Take the gate of the file open as `fd`, and the descriptor. EAGAIN if it has lost the path. */
static int take_gate(struct live_file *file, int fd)
{
	int64_t waited = 0;
	for (int64_t nap = NS_PER_MS / 16; gate_is_taken(fd); nap = LESSER(2 * nap, NAP_MAX_NS)) {
		if ((waited += nap) > GATE_PATIENCE_NS) {
			close(fd);
			return ETIMEDOUT;
		}
		lvr_sleep(nap);
	}
	file->gate_fd = fd;
	if (lvr_file_is_in_place(file))
		return 0;
	release_gate(file);
	return EAGAIN;
}

static int identify(struct live_file *file, int fd)
{
	struct stat status;
	if (fstat(fd, &status) != 0)
		return errno;
	file->device = status.st_dev;
	file->inode = status.st_ino;
	return 0;
}

/** Take the gate of whatever is at the path. ENOENT if nothing is. */
static int enter(struct live_file *file)
{
	int fd = open(file->path, O_RDWR | O_CLOEXEC);
	if (fd < 0 && (errno == EACCES || errno == ETXTBSY))
		fd = open(file->path, O_RDONLY | O_CLOEXEC);
	int error = fd < 0 ? errno : identify(file, fd);
	if (error && fd >= 0)
		close(fd);
	return error ? error : take_gate(file, fd);
}

/** Map the file, which is at `path`, and be present in it. Needs its gate. */
static int attach(struct live_file *file, const char *path)
{
	int error = lvr_file_map(file, path);
	if (error)
		return error;
	// A description of its own, since the mappings keep that of file->fd open after we leave.
	file->presence_fd = lvr_file_reopen(file, path);
	if (file->presence_fd < 0)
		return -file->presence_fd;
	set_lock(file->presence_fd, PRESENCE, F_RDLCK);
	void *anchor = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file->presence_fd, 0);
	file->presence_anchor = anchor == MAP_FAILED ? NULL : anchor;
	return 0;
}

static void drop_presence(struct live_file *file)
{
	// Not F_UNLCK: forked children share this lock, and may still be recording.
	if (file->presence_anchor)
		munmap(file->presence_anchor, 1);
	if (file->presence_fd >= 0 && lvr_file_is_open_as(file, file->presence_fd))
		close(file->presence_fd);
	file->presence_anchor = NULL;
	file->presence_fd = -1;
}

void lvr_file_close(struct live_file *file)
{
	drop_presence(file);
	if (file->fd >= 0 && file->fd != file->gate_fd && lvr_file_is_open_as(file, file->fd))
		close(file->fd);
	file->fd = -1;
	release_gate(file);
}

/** End one try at starting or joining. */
static int settle(struct live_file *file, int error)
{
	if (error) {
		lvr_file_close(file);
		lvr_file_deinit(file);
	}
	release_gate(file);
	return error;
}

static bool read_header(int fd, struct file_header *ret)
{
	return lvr_read(fd, ret, sizeof(*ret), 0) == sizeof(*ret) &&
	       memcmp(ret->magic, FILE_MAGIC, sizeof(ret->magic)) == 0 &&
	       ret->version == FILE_VERSION;
}

/** Memory is shared only within one machine, even where the file is on many. */
static bool is_from_this_machine(const struct file_header *header)
{
	uint64_t boot = lvr_proc_boot();
	return !boot || !header->boot || boot == header->boot;
}

static int join(struct live_file *file, const struct file_header *found)
{
	int error = is_from_this_machine(found) ? attach(file, file->path) : EXDEV;
	if (!error) {
		STORE(&file->header->checksum, 0);
		STORE(&file->header->packed, 0);
	}
	return error;
}

static int init(struct live_file *file, const char *path)
{
	memset(file, 0, sizeof(*file));
	file->fd = file->gate_fd = file->presence_fd = -1;
	return lvr_resolve(path, file->path);
}

int lvr_file_join(struct live_file *file, const char *path, uint64_t id)
{
	int error = init(file, path);
	if (error)
		return error;
	error = EAGAIN;
	for (int starts = 0; error == EAGAIN && starts < STARTS_MAX; starts++)
		error = enter(file);
	struct file_header found;
	if (!error && (!read_header(file->gate_fd, &found) || found.id != id))
		error = ESTALE;
	return settle(file, error ? error : join(file, &found));
}

/** Whether `path` may become PATH.old. That name is left in file->old. */
static int check_replaceable(struct live_file *file, const char *path, file_kind *kind)
{
	if (snprintf(file->old, sizeof(file->old), "%s.old", path) >= (int)sizeof(file->old))
		return ENAMETOOLONG;
	int error = lvr_check_kind(path, kind);
	if (!error && access(path, F_OK) == 0 &&
	    lvr_check_kind(file->old, kind) == ERROR_OTHER_KIND)
		error = ERROR_OTHER_KIND_OLD;
	return error;
}

/** Free the path. Needs the gate of the file that has it, open as `fd`. */
static int make_way(struct live_file *file, int fd, bool cancellable)
{
	// An empty file, as mktemp leaves one, is not worth the last trace's place.
	if (lseek(fd, 0, SEEK_END) == 0)
		return unlink(file->path) == 0 ? 0 : errno;

	struct stat old;
	if (cancellable && !file->older[0] && lstat(file->old, &old) == 0 &&
	    !S_ISDIR(old.st_mode) &&
	    (lvr_name_beside(file->path, file->older) != 0 || rename(file->old, file->older) != 0))
		file->older[0] = '\0';
	if (rename(file->path, file->old) != 0)
		return errno;
	file->replaced = true;
	return 0;
}

/** Put a new trace at the path. If a file is there, this needs its gate. EAGAIN if outrun. */
static int create(struct live_file *file, const struct file_options *options)
{
	const char *json = options->json_path;
	int earlier = file->gate_fd;
	int error = json ? check_replaceable(file, json, options->json_kind) : 0;
	if (!error && earlier >= 0)
		error = check_replaceable(file, file->path, lvr_file_recognize);
	int fd = error ? -error : lvr_create_beside(file->path, file->temporary);
	if (fd < 0)
		return -fd;

	// The earlier trace stays where it is until nothing but the renaming can fail.
	set_lock(fd, GATE, F_WRLCK);
	error = lvr_file_write_header(fd, options);
	if (!error)
		error = identify(file, fd);
	if (!error)
		error = attach(file, file->temporary);
	if (!error && earlier >= 0)
		error = make_way(file, earlier, options->cancellable);
	if (!error)
		error = lvr_rename_if_free(file->temporary, file->path);
	release_gate(file);
	file->gate_fd = fd;
	if (error) {
		unlink(file->temporary);
		return error == EEXIST ? EAGAIN : error;
	}

	// After a crash, an earlier run's JSON would pass for this one's.
	struct stat status;
	if (json && stat(json, &status) == 0 && status.st_size &&
	    snprintf(file->old, sizeof(file->old), "%s.old", json) < (int)sizeof(file->old))
		rename(json, file->old);
	file->created = true;
	return 0;
}

static uint64_t guest_of(struct process_identity command)
{
	uint64_t words[] = { command.pid, command.start };
	return lvr_hash(words, sizeof(words), 0);
}

static bool is_creator(const struct file_header *found, struct process_identity process)
{
	return found->creator_pid == process.pid && found->creator_start == process.start &&
	       is_from_this_machine(found);
}

/** Whether this process is part of a command that has recorded to the file before. */
static bool is_commands(const struct file_header *found, struct process_identity command)
{
	// A shell's job keeps its group when its first process ends and leaves the others orphans.
	bool orphan = found->creator_pid == (uint32_t)getpgrp() &&
		      lvr_proc_is_gone(getpgrp(), true) && is_from_this_machine(found);
	return is_creator(found, command) || found->guest == guest_of(command) || orphan;
}

static int try_open(struct live_file *file, enum file_mode mode, const struct file_options *options)
{
	struct file_header found;
	int error = enter(file);
	if (error && error != ENOENT)
		return error;
	if (error || !read_header(file->gate_fd, &found))
		return create(file, options);

	struct process_identity command = options->creator;
	bool live = lvr_file_is_live(file->gate_fd);
	if (live && mode == FILE_NEW)
		return EBUSY;
	if (mode == FILE_NEW_OR_RESUME ? !live && !is_commands(&found, command) :
					 !live || is_creator(&found, command))
		return create(file, options);

	error = join(file, &found);
	// The rest of this command belongs here too, even if the others are gone by then.
	if (!error && !is_creator(&found, command) && command.pid != (uint32_t)getpid() &&
	    !(found.flags & FILE_FILTERED))
		STORE(&file->header->guest, guest_of(command));
	return error;
}

int lvr_file_open(struct live_file *file, const char *path, enum file_mode mode,
		  const struct file_options *options)
{
	int error = init(file, path);
	if (error)
		return error;
	error = EAGAIN;
	for (int starts = 0; error == EAGAIN && starts < STARTS_MAX; starts++)
		error = settle(file, try_open(file, mode, options));
	if (error && file->older[0] && lvr_rename_if_free(file->older, file->old) != 0)
		lvr_file_confirm(file);
	if (file->created)
		lvr_sweep_beside(file->path, SWEEP_ENTRIES_MAX);
	return error;
}

enum departure lvr_file_leave(struct live_file *file)
{
	int fd = lvr_file_reopen(file, file->path);
	if (fd == -EMFILE) {
		// Early, for the sake of its descriptor. Another process may then tidy up first.
		drop_presence(file);
		fd = lvr_file_reopen(file, file->path);
	}
	// If the program has closed our descriptors, this one may have the number of one of them.
	if (fd == file->presence_fd)
		file->presence_fd = -1;
	int error = fd < 0 ? -fd : take_gate(file, fd);
	drop_presence(file);
	if (error)
		return lvr_file_is_in_place(file) ? LEFT_UNSURE : LEFT_MOVED;
	int others = find_others(file->gate_fd);
	return others < 0 ? LEFT_UNSURE : others ? LEFT_OTHERS : LEFT_LAST;
}

void lvr_file_cancel(struct live_file *file)
{
	// If another program has joined meanwhile, the trace is now that one's.
	enum departure departure = lvr_file_leave(file);
	if (departure == LEFT_LAST || departure == LEFT_UNSURE) {
		if (!file->replaced || rename(file->old, file->path) != 0)
			unlink(file->path);
		else if (file->older[0])
			rename(file->older, file->old);
	}
	lvr_file_confirm(file);
}

void lvr_file_confirm(struct live_file *file)
{
	if (file->older[0])
		unlink(file->older);
	file->older[0] = '\0';
}
