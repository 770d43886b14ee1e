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
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

// Above the numbers that programs and shells choose for themselves, below the usual limit.
#define FD_FLOOR 512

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
	case ETIMEDOUT:
		return "another process has kept it locked for a minute";
	case ESTALE:
		return "the file was replaced or changed meanwhile";
	default:
		return lvr_strerror(error);
	}
}

bool lvr_file_recognize(struct str head)
{
	return memcmp(head.data, FILE_MAGIC, LESSER(head.size, strlen(FILE_MAGIC))) == 0;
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

bool lvr_file_is_open_as(const struct live_file *file, int fd)
{
	// This runs within the program's zones. On NFS, fstat() would first flush the file.
	struct statx cached;
	if (statx(fd, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &cached) == 0)
		return makedev(cached.stx_dev_major, cached.stx_dev_minor) == file->device &&
		       cached.stx_ino == file->inode;
	// Some sandboxes refuse statx().
	struct stat status;
	return fstat(fd, &status) == 0 && status.st_dev == file->device &&
	       status.st_ino == file->inode;
}

int lvr_file_reopen(const struct live_file *file, const char *path)
{
	int fd = open(path, O_RDWR | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	if (lvr_file_is_open_as(file, fd))
		return move_high(fd);
	close(fd);
	return -ESTALE;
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

int lvr_file_map(struct live_file *file, const char *path)
{
	file->fd = lvr_file_reopen(file, path);
	if (file->fd < 0)
		return -file->fd;
	void *header =
		mmap(NULL, sizeof(*file->header), PROT_READ | PROT_WRITE, MAP_SHARED, file->fd, 0);
	if (header == MAP_FAILED)
		return errno;
	file->header = header;
	lvr_sigbus_add(file);
	lvr_file_forked(file);
	file->id = file->header->id;
	return 0;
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

int lvr_file_write_header(int fd, const struct file_options *options)
{
	forbid_copy_on_write(fd);
	struct file_header header = new_header(options);
	return lvr_write(fd, &header, sizeof(header), 0);
}

int lvr_file_fd(struct live_file *file)
{
	int stale = LOAD(&file->fd);
	if (lvr_file_is_open_as(file, stale))
		return stale;

	int fd = lvr_file_reopen(file, file->path);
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

void lvr_file_deinit(struct live_file *file)
{
	lvr_sigbus_remove(file);
	if (file->header)
		munmap(file->header, sizeof(*file->header));
	file->header = NULL;
}
