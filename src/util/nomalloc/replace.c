#include "util/nomalloc/replace.h"

#include "util/nomalloc/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define LINKS_MAX 40
#define PREFIX ".lever-"
#define SUFFIX ".tmp"
// Whether a process of another machine or container is alive cannot be asked.
#define FOREIGN_LIFE_S (24L * 3600)
#define LISTING_BYTES (32u << 10)

static size_t folder_size(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? (size_t)(slash - path) + 1 : 0;
}

/** `path` has PATH_MAX bytes, and is overwritten. */
static int resolve(char *path, char ret[PATH_MAX])
{
	for (int links = 0;; links++) {
		ssize_t size = readlink(path, ret, PATH_MAX);
		if (size <= 0)
			break;
		size_t kept = ret[0] == '/' ? 0 : folder_size(path);
		if (links == LINKS_MAX || kept + (size_t)size >= PATH_MAX)
			return links == LINKS_MAX ? ELOOP : ENAMETOOLONG;
		*(char *)mempcpy(path + kept, ret, (size_t)size) = '\0';
	}

	// Only the folder: another process may be moving the file itself.
	char *name = path + folder_size(path), first = *name;
	*name = '\0';
	if (!realpath(name == path ? "." : path, ret))
		return errno;
	*name = first;
	size_t size = ret[1] ? strlen(ret) : 0;
	int added = snprintf(ret + size, PATH_MAX - size, "/%s", name);
	return size + (size_t)added < PATH_MAX ? 0 : ENAMETOOLONG;
}

int lvr_resolve(const char *path, char ret[PATH_MAX])
{
	struct stat status;
	if (!*path || strlen(path) >= PATH_MAX)
		return *path ? ENAMETOOLONG : ENOENT;
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return S_ISDIR(status.st_mode) ? EISDIR : EINVAL;

	char *copy = lvr_pages(PATH_MAX); // A thread's stack may be small.
	if (!copy)
		return ENOMEM;
	int error = resolve(memcpy(copy, path, strlen(path) + 1), ret);
	munmap(copy, PATH_MAX);
	return error;
}

/** Equal for two processes if a pid means the same to both. */
static unsigned long long pid_space(void)
{
	struct stat status;
	return lvr_proc_boot() ^ (stat("/proc/self/ns/pid", &status) == 0 ? status.st_ino : 0);
}

int lvr_name_beside(const char *path, char ret[PATH_MAX])
{
	static uint32_t count;
	int size = snprintf(ret, PATH_MAX, "%.*s" PREFIX "%llx-%x-%llx-%x" SUFFIX,
			    (int)folder_size(path), path, pid_space(), (unsigned)getpid(),
			    (unsigned long long)lvr_monotonic_ns(), FETCH_ADD(&count, 1));
	return size < PATH_MAX ? 0 : ENAMETOOLONG;
}

int lvr_create_beside(const char *path, char ret_temporary[PATH_MAX])
{
	int error = lvr_name_beside(path, ret_temporary);
	if (error)
		return -error;
	int fd = open(ret_temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	return fd < 0 ? -errno : fd;
}

bool lvr_is_leftover(int folder, const char *name, const char *lead)
{
	if (strncmp(name, lead, strlen(lead)) != 0 ||
	    strncmp(name + strlen(lead), PREFIX, strlen(PREFIX)) != 0)
		return false;
	unsigned long long numbers[4];
	const char *at = name + strlen(lead) + strlen(PREFIX) - 1;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		if (*at++ != '-' || !strspn(at, "0123456789abcdef"))
			return false;
		numbers[i] = strtoull(at, NULL, 16);
		at += strspn(at, "0123456789abcdef");
	}
	if (strcmp(at, SUFFIX) != 0)
		return false;
	if (numbers[0] == pid_space())
		return lvr_proc_is_gone((pid_t)numbers[1], true);
	struct stat status;
	return fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
	       time(NULL) - status.st_ctime > FOREIGN_LIFE_S;
}

void lvr_sweep_beside(const char *path, size_t entries_max)
{
	// opendir() would call malloc.
	char *listing = lvr_pages(LISTING_BYTES);
	if (!listing)
		return;
	snprintf(listing, LISTING_BYTES, "%.*s.", (int)folder_size(path), path);
	int folder = open(listing, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	for (size_t seen = 0; folder >= 0 && seen < entries_max;) {
		long size = syscall(SYS_getdents64, folder, listing, LISTING_BYTES);
		if (size <= 0)
			break;
		for (long at = 0; at < size; seen++) {
			const struct dirent64 *entry = (const void *)(listing + at);
			if (lvr_is_leftover(folder, entry->d_name, ""))
				unlinkat(folder, entry->d_name, 0);
			at += entry->d_reclen;
		}
	}
	if (folder >= 0)
		close(folder);
	munmap(listing, LISTING_BYTES);
}

int lvr_rename_if_free(const char *from, const char *to)
{
	if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
		return 0;
	// NFS and Lustre do not have that flag, but they have hard links.
	if (errno != EEXIST && link(from, to) == 0) {
		unlink(from);
		return 0;
	}
	// With neither, the step cannot be atomic.
	if (errno == EEXIST || access(to, F_OK) == 0)
		return EEXIST;
	return rename(from, to) == 0 ? 0 : errno;
}
