/*
 * Reading and writing files, pipes and sockets. See locks.h. The bodies:
 *
 *   TRANSFERS(fd, transfer, call)   `transfer` is one of the macros below, for those who expand it.
 *   SPLICES(from, to, size, call)
 *   ACCEPTS(fd, call), CONNECTS(fd, peer, size, call), BINDS(fd, call)
 *   SHUTS_DOWN(fd, how, call), CLOSES(fd, call)
 *   SYNCS(call), LOCKS_FILE(fd, call)
 *
 *   READS(data, size), WRITES(data, size)   `data` is NULL if it is not in one piece.
 *   READS_MANY(messages), WRITES_MANY(messages), PEEKS_IF(flags, data, size), USES_FILE
 */
#include "profile/agent/next.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): glibc chooses the names.

#define TRANSFER(type, function, parameters, arguments, transfer)  \
	WRAPPER type function parameters;                          \
	type function parameters                                   \
	{                                                          \
		TRANSFERS(fd, transfer, NEXT(function) arguments); \
	}

// clang-format off
TRANSFER(ssize_t, read, (int fd, void *to, size_t size), (fd, to, size), READS(to, size))
TRANSFER(ssize_t, __read_chk, (int fd, void *to, size_t size, size_t room), (fd, to, size, room),
	 READS(to, size))
TRANSFER(ssize_t, readv, (int fd, const struct iovec *to, int count), (fd, to, count), READS(NULL, 0))
TRANSFER(ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size),
	 WRITES(from, size))
TRANSFER(ssize_t, writev, (int fd, const struct iovec *from, int count), (fd, from, count),
	 WRITES(NULL, 0))
TRANSFER(int, eventfd_read, (int fd, eventfd_t *to), (fd, to), READS(to, sizeof(*to)))
TRANSFER(int, eventfd_write, (int fd, eventfd_t value), (fd, value), WRITES(&value, sizeof(value)))

#define POSITIONED(suffix) \
TRANSFER(ssize_t, pread##suffix, (int fd, void *to, size_t size, off_t at), (fd, to, size, at), \
	 USES_FILE) \
TRANSFER(ssize_t, __pread##suffix##_chk, (int fd, void *to, size_t size, off_t at, size_t room), \
	 (fd, to, size, at, room), USES_FILE) \
TRANSFER(ssize_t, pwrite##suffix, (int fd, const void *from, size_t size, off_t at), \
	 (fd, from, size, at), USES_FILE) \
TRANSFER(ssize_t, preadv##suffix, (int fd, const struct iovec *to, int count, off_t at), \
	 (fd, to, count, at), USES_FILE) \
TRANSFER(ssize_t, pwritev##suffix, (int fd, const struct iovec *from, int count, off_t at), \
	 (fd, from, count, at), USES_FILE) \
TRANSFER(ssize_t, sendfile##suffix, (int fd, int from, off_t *at, size_t size), \
	 (fd, from, at, size), WRITES(NULL, size)) \
TRANSFER(int, ftruncate##suffix, (int fd, off_t size), (fd, size), USES_FILE)
POSITIONED()
POSITIONED(64)

TRANSFER(int, fsync, (int fd), (fd), USES_FILE)
TRANSFER(int, fdatasync, (int fd), (fd), USES_FILE)
TRANSFER(int, sync_file_range, (int fd, off64_t at, off64_t size, unsigned flags),
	 (fd, at, size, flags), USES_FILE)

TRANSFER(ssize_t, recv, (int fd, void *to, size_t size, int flags), (fd, to, size, flags),
	 PEEKS_IF(flags, to, size))
TRANSFER(ssize_t, __recv_chk, (int fd, void *to, size_t size, size_t room, int flags),
	 (fd, to, size, room, flags), PEEKS_IF(flags, to, size))
TRANSFER(ssize_t, recvfrom, (int fd, void *to, size_t size, int flags, __SOCKADDR_ARG peer,
	 socklen_t *peer_size), (fd, to, size, flags, peer, peer_size), PEEKS_IF(flags, to, size))
TRANSFER(ssize_t, __recvfrom_chk, (int fd, void *to, size_t size, size_t room, int flags,
	 void *peer, socklen_t *peer_size), (fd, to, size, room, flags, peer, peer_size),
	 PEEKS_IF(flags, to, size))
TRANSFER(ssize_t, recvmsg, (int fd, struct msghdr *to, int flags), (fd, to, flags),
	 PEEKS_IF(flags, NULL, 0))
TRANSFER(int, recvmmsg, (int fd, struct mmsghdr *to, unsigned count, int flags,
	 struct timespec *timeout), (fd, to, count, flags, timeout), READS_MANY(to))
TRANSFER(ssize_t, send, (int fd, const void *from, size_t size, int flags), (fd, from, size, flags),
	 WRITES(from, size))
TRANSFER(ssize_t, sendto, (int fd, const void *from, size_t size, int flags,
	 __CONST_SOCKADDR_ARG peer, socklen_t peer_size), (fd, from, size, flags, peer, peer_size),
	 WRITES(from, size))
TRANSFER(ssize_t, sendmsg, (int fd, const struct msghdr *from, int flags), (fd, from, flags),
	 WRITES(NULL, 0))
TRANSFER(int, sendmmsg, (int fd, struct mmsghdr *from, unsigned count, int flags),
	 (fd, from, count, flags), WRITES_MANY(from))
// clang-format on

// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

WRAPPER ssize_t splice(int from, off64_t *at, int to, off64_t *to_at, size_t size, unsigned flags)
{
	SPLICES(from, to, size, NEXT(splice)(from, at, to, to_at, size, flags));
}

WRAPPER int accept(int fd, __SOCKADDR_ARG peer, socklen_t *size)
{
	ACCEPTS(fd, NEXT(accept)(fd, peer, size));
}

WRAPPER int accept4(int fd, __SOCKADDR_ARG peer, socklen_t *size, int flags)
{
	ACCEPTS(fd, NEXT(accept4)(fd, peer, size, flags));
}

WRAPPER int connect(int fd, __CONST_SOCKADDR_ARG peer, socklen_t size)
{
	CONNECTS(fd, peer.__sockaddr__, size, NEXT(connect)(fd, peer, size));
}

WRAPPER int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
	BINDS(fd, NEXT(bind)(fd, address, size));
}

WRAPPER int listen(int fd, int backlog)
{
	BINDS(fd, NEXT(listen)(fd, backlog));
}

WRAPPER int shutdown(int fd, int how)
{
	SHUTS_DOWN(fd, how, NEXT(shutdown)(fd, how));
}

WRAPPER int close(int fd)
{
	CLOSES(fd, NEXT(close)(fd));
}

WRAPPER int msync(void *start, size_t size, int flags)
{
	SYNCS(NEXT(msync)(start, size, flags));
}

WRAPPER int flock(int fd, int operation)
{
	LOCKS_FILE(fd, NEXT(flock)(fd, operation));
}
