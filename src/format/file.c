#include "format/file.h"

#include "format/sigbus.h"
#include "format/ticks.h"
#include "util/nomalloc/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

// Above the numbers that programs and shells choose for themselves, below the usual limit.
#define FD_FLOOR 512
#define FILE_PATIENCE_MS 10000 // For whoever is packing or converting it.
#define FOLDER_PATIENCE_MS 1000

bool lvr_size_parse(const char *text, uint64_t *ret)
{
	static const char units[] = "kKmMgG";
	uint64_t size = 0, scale = 1;
	bool fraction = false;
	if (!text[strspn(text, ".")] || !strchr("0123456789", text[strspn(text, ".")]))
		return false;

	for (; (*text >= '0' && *text <= '9') || (*text == '.' && !fraction); text++) {
		if (size > 1ull << 34 || scale > 1000)
			return false;
		scale *= fraction ? 10 : 1;
		fraction |= *text == '.';
		size = *text == '.' ? size : size * 10 + (uint64_t)(*text - '0');
	}
	text += *text == ' ';
	const char *unit = *text ? strchr(units, *text) : NULL;
	if (unit) {
		if (size > 1ull << 32)
			return false;
		size <<= 10 * ((unit - units) / 2 + 1);
		text += text[1] == 'i' ? 2 : 1;
	}
	text += *text == 'B' || *text == 'b';
	*ret = size / scale;
	return !*text;
}

bool lvr_keep_last_parse(const char *text, uint64_t *ret)
{
	uint64_t size;
	if (!lvr_size_parse(text, &size) || size < 64ull << 10 || size > 16ull << 30)
		return false;
	*ret = size;
	return true;
}

const char *lvr_file_strerror(int error)
{
	switch (error) {
	case EBUSY:
		return "another process is recording to it";
	case EXDEV:
		return "another machine is recording to it";
	case EINVAL:
		return "not a regular file";
	case ENODEV:
		return "its file system cannot map files into memory";
	case ESTALE:
		return "the file was replaced or changed meanwhile";
	default:
		return lvr_strerror(error);
	}
}

int lvr_file_keep_old(const char *path)
{
	char old[PATH_MAX];
	if (snprintf(old, sizeof(old), "%s.old", path) >= (int)sizeof(old))
		return ENAMETOOLONG;
	return rename(path, old) == 0 || errno == ENOENT ? 0 : errno;
}

/** Move a descriptor out of the way, so that the program's own get the numbers they would have. */
static int move_high(int fd)
{
	int high = fcntl(fd, F_DUPFD_CLOEXEC, FD_FLOOR);
	if (high < 0 && fd <= STDERR_FILENO)
		high = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	if (high < 0)
		return fd;
	close(fd);
	return high;
}

static bool is_ours(const struct live_file *file, int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

static int reopen(const struct live_file *file, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (is_ours(file, fd))
		return move_high(fd);
	close(fd);
	return -ESTALE;
}

/** False only if someone else keeps the lock. A file system without locks never does. */
static bool lock_patiently(int fd, int operation, int patience_ms)
{
	for (int waited_ms = 0; waited_ms < patience_ms; waited_ms++) {
		if (flock(fd, operation | LOCK_NB) == 0 || errno != EWOULDBLOCK)
			return true;
		lvr_sleep(NS_PER_MS);
	}
	return false;
}

bool lvr_file_is_live(int fd)
{
	if (flock(fd, LOCK_EX | LOCK_NB) != 0)
		return errno == EWOULDBLOCK;
	flock(fd, LOCK_UN);
	return false;
}

bool lvr_file_is_sound(struct live_file *file)
{
	if (file->header->id != file->id)
		STORE(&file->broken, true);
	return !LOAD(&file->broken);
}

bool lvr_file_is_in_place(const struct live_file *file)
{
	struct stat status;
	return stat(file->path, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

void lvr_file_forked(struct live_file *file)
{
	struct stat status;
	uint64_t space = stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0;
	file->self = space << 32 | (lvr_proc_image() & 0x1ff) << 23 | (uint64_t)getpid() << 1 | 1;
	file->created = false;
}

static void drop_lock(struct live_file *file)
{
	// Not LOCK_UN: forked children share this lock, and may still be recording.
	if (file->lock_anchor)
		munmap(file->lock_anchor, 1);
	if (is_ours(file, file->lock_fd))
		close(file->lock_fd);
	file->lock_anchor = NULL;
	file->lock_fd = -1;
}

/** Lock and map the file open as `fd`, which is now at `path`. Takes the descriptor. */
static int attach(struct live_file *file, int fd, const char *path)
{
	struct stat status;
	if (fstat(fd, &status) != 0 || status.st_size < (off_t)sizeof(*file->header)) {
		close(fd);
		return ESTALE;
	}
	file->device = status.st_dev;
	file->inode = status.st_ino;
	file->fd = move_high(fd);
	file->lock_fd = reopen(file, path);

	int error = file->lock_fd < 0 ? -file->lock_fd : 0;
	if (!error && !lock_patiently(file->lock_fd, LOCK_SH, FILE_PATIENCE_MS))
		error = EBUSY;
	// Whoever had the lock before us may have put a packed copy in its place.
	if (!error && (stat(path, &status) != 0 || status.st_ino != file->inode))
		error = EAGAIN;
	if (!error) {
		void *anchor = mmap(NULL, 1, PROT_NONE, MAP_SHARED, file->lock_fd, 0);
		file->lock_anchor = anchor == MAP_FAILED ? NULL : anchor;
		void *header = mmap(NULL, sizeof(*file->header), PROT_READ | PROT_WRITE, MAP_SHARED,
				    file->fd, 0);
		error = header == MAP_FAILED ? errno : 0;
		file->header = error ? NULL : header;
	}
	if (error) {
		lvr_file_close(file);
		return error;
	}
	lvr_sigbus_add(file);
	lvr_file_forked(file);
	file->id = file->header->id;
	return 0;
}

static bool read_header(int fd, struct file_header *ret)
{
	return lvr_read(fd, ret, sizeof(*ret), 0) == sizeof(*ret) &&
	       memcmp(ret->magic, FILE_MAGIC, sizeof(ret->magic)) == 0 &&
	       ret->version == FILE_VERSION;
}

static int join(struct live_file *file, uint64_t id)
{
	int error = EAGAIN;
	for (int tries = 0; tries < 10 && error == EAGAIN; tries++) {
		struct file_header header;
		int fd = open(file->path, O_RDWR | O_CLOEXEC);
		if (fd < 0)
			return errno;
		if (!read_header(fd, &header) || header.id != id) {
			close(fd);
			return ESTALE;
		}
		// Memory is shared only within one machine, even where the file is on many.
		uint64_t boot = lvr_proc_boot();
		if (boot && header.boot && boot != header.boot) {
			close(fd);
			return EXDEV;
		}
		error = attach(file, fd, file->path);
		if (error == ESTALE)
			error = EAGAIN;
	}
	if (!error) {
		STORE(&file->header->checksum, 0);
		STORE(&file->header->packed, 0);
		STORE(&file->header->exported, 0);
	}
	return error;
}

static int init(struct live_file *file, const char *path)
{
	memset(file, 0, sizeof(*file));
	file->fd = file->lock_fd = -1;
	return lvr_resolve(path, file->path);
}

int lvr_file_join(struct live_file *file, const char *path, uint64_t id)
{
	int error = init(file, path);
	return error ? error : join(file, id);
}

static struct file_header new_header(const struct file_options *options)
{
	const char *reason;
	struct timespec now;
	struct file_header header = {
		.version = FILE_VERSION,
		.clock = lvr_ticks_choose(&reason),
		.flags = options->flags,
		.keep_last = options->keep_last,
		.max_depth = options->max_depth,
		.creator_pid = options->creator.pid,
		.creator_start = options->creator.start,
		.boot = lvr_proc_boot(),
		.end = sizeof(header),
		.written = sizeof(header),
	};
	memcpy(header.magic, FILE_MAGIC, sizeof(header.magic));
	clock_gettime(CLOCK_REALTIME, &now);
	header.realtime_ns = now.tv_sec * NS_PER_S + now.tv_nsec;
	lvr_ticks_calibrate(header.clock, header.calibration);
	header.id = lvr_hash(&header, sizeof(header), 0);
	return header;
}

/** Where blocks are copied on write (btrfs), a store to a mapping can fault on a full disk. */
static void forbid_copy_on_write(int fd)
{
	int flags[2] = { 0 }; // The kernel uses an int, though the request's number says long.
	if (ioctl(fd, FS_IOC_GETFLAGS, flags) == 0) {
		flags[0] |= FS_NOCOW_FL;
		ioctl(fd, FS_IOC_SETFLAGS, flags);
	}
}

static int create(struct live_file *file, const struct file_options *options)
{
	char *temporary = file->temporary;
	int fd = lvr_create_beside(file->path, temporary, sizeof(file->temporary));
	if (fd < 0)
		return -fd;
	forbid_copy_on_write(fd);

	struct file_header header = new_header(options);
	int error = lvr_write(fd, &header, sizeof(header), 0);
	if (error)
		close(fd);
	else
		error = attach(file, fd, temporary);
	file->replaced = access(file->path, F_OK) == 0;
	if (!error)
		error = lvr_file_keep_old(file->path);
	if (!error && rename(temporary, file->path) != 0)
		error = errno;
	if (error) {
		unlink(temporary);
		lvr_file_close(file);
		lvr_file_deinit(file);
	}
	file->created = !error;
	return error;
}

/** Lock the file's folder, so that programs started together agree on who creates it. */
static int lock_folder(struct live_file *file)
{
	char *name = strrchr(file->path, '/') + 1, first = *name;
	*name = '\0';
	int fd = open(file->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	*name = first;
	if (fd >= 0)
		lock_patiently(fd, LOCK_EX, FOLDER_PATIENCE_MS);
	return fd;
}

int lvr_file_open(struct live_file *file, const char *path, enum file_mode mode,
		  const struct file_options *options)
{
	int error = init(file, path);
	if (error)
		return error;

	// A rank's file has no rival, and the lock would be shared by all hosts.
	int folder = options->flags & FILE_RANK ? -1 : lock_folder(file);
	struct file_header found;
	bool live = false, own = false;
	int fd = open(file->path, O_RDONLY | O_CLOEXEC);
	if (fd >= 0) {
		if (read_header(fd, &found)) {
			live = lvr_file_is_live(fd);
			own = found.creator_pid == options->creator.pid &&
			      found.creator_start == options->creator.start;
		}
		close(fd);
	}

	if (live && mode == FILE_NEW) {
		error = EBUSY;
	} else {
		bool joins = mode == FILE_NEW_OR_RESUME ? live || own : live && !own;
		error = joins ? join(file, found.id) : ENOENT;
		// Its last process may have finished with it since.
		if (error == ENOENT || error == ESTALE)
			error = create(file, options);
	}
	if (folder >= 0) {
		flock(folder, LOCK_UN);
		close(folder);
	}
	return error;
}

int lvr_file_fd(struct live_file *file)
{
	int stale = LOAD(&file->fd);
	if (is_ours(file, stale))
		return stale;

	int fd = reopen(file, file->path);
	if (fd < 0 || fd == stale)
		return fd;
	if (!SWAP_IF(&file->fd, stale, fd))
		close(fd);
	return LOAD(&file->fd);
}

/** Write `head`, then zeros up to `size`, at the end of the file. */
static int append(struct live_file *file, const void *head, size_t head_size, size_t size,
		  uint64_t *ret_offset)
{
	static char zeros[64 << 10];
	struct file_header *header = file->header;

	int fd = lvr_file_is_sound(file) ? lvr_file_fd(file) : -ESTALE;
	int error = fd < 0 ? -fd : 0;
	uint64_t offset = FETCH_ADD(&header->end, size);
	if (!error)
		error = lvr_write(fd, head, head_size, (int64_t)offset);
	for (size_t done = head_size; done < size && !error; done += sizeof(zeros))
		error = lvr_write(fd, zeros, LESSER(size - done, sizeof(zeros)),
				  (int64_t)(offset + done));
	if (error) {
		SWAP_IF(&header->end, offset + size, offset);
		STORE(&header->write_errno, (uint32_t)error);
		return error;
	}

	uint64_t written;
	do {
		written = LOAD(&header->written);
	} while (written < offset + size && !SWAP_IF(&header->written, written, offset + size));
	if (ret_offset)
		*ret_offset = offset;
	return 0;
}

int lvr_file_append(struct live_file *file, const void *blocks, size_t size, uint64_t count,
		    uint64_t *ret_offset)
{
	int error = append(file, blocks, size, size, ret_offset);
	if (!error)
		FETCH_ADD(&file->header->blocks, count);
	return error;
}

int lvr_file_append_slot(struct live_file *file, uint32_t size, uint64_t *ret_offset)
{
	// Writing the zeros reserves their disk space; a store into a hole could raise SIGBUS.
	struct slot_block slot = { .owner = file->self };
	int error = append(file, &slot, sizeof(slot), size, ret_offset);
	if (error)
		return error;

	// The header goes last: a reader skips a slot whole, so it must never find half of one.
	lvr_block_seal(&slot.block, BLOCK_SLOT, size);
	return lvr_write(lvr_file_fd(file), &slot.block, sizeof(slot.block), (int64_t)*ret_offset);
}

void lvr_file_append_exit(struct live_file *file, uint32_t process, uint32_t pid,
			  struct clock_sync at)
{
	struct exit_block exit = { .process = process, .pid = pid, .at = at };
	lvr_block_seal(&exit.block, BLOCK_EXIT, sizeof(exit));
	lvr_file_append(file, &exit, sizeof(exit), 1, NULL);
}

bool lvr_file_leave(struct live_file *file)
{
	drop_lock(file);
	// A description of our own: forked children share the one behind file->fd, locks and all.
	file->lock_fd = reopen(file, file->path);
	if (file->lock_fd < 0)
		return false;
	if (flock(file->lock_fd, LOCK_EX | LOCK_NB) == 0)
		return true;
	drop_lock(file);
	return false;
}

void lvr_file_close(struct live_file *file)
{
	drop_lock(file);
	if (is_ours(file, file->fd))
		close(file->fd);
	file->fd = -1;
}

void lvr_file_deinit(struct live_file *file)
{
	lvr_sigbus_remove(file);
	if (file->header)
		munmap(file->header, sizeof(*file->header));
	file->header = NULL;
}
