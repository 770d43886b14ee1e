/*
 * Preloaded, this makes files behave as on NFS: an exclusive flock() needs a writable descriptor,
 * and renameat2() has no flags. At exit it says how often fstat() would have flushed a file.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int flushes;

int flock(int fd, int operation)
{
	if (!(operation & LOCK_EX) || (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return (int)syscall(SYS_flock, fd, operation);
	errno = EBADF;
	return -1;
}

int renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags)
{
	if (!flags)
		return renameat(from_folder, from, to_folder, to);
	errno = EINVAL;
	return -1;
}

int fstat(int fd, struct stat *ret)
{
	flushes++;
	return fstatat(fd, "", ret, AT_EMPTY_PATH);
}

__attribute__((destructor)) static void report(void)
{
	if (getenv("SAY_FLUSHES"))
		dprintf(STDOUT_FILENO, "%d\n", flushes);
}
