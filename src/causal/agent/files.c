/* Reading and writing files, pipes and sockets. */
#include "causal/agent/peers.h"
#include "causal/agent/self.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): glibc chooses the names.

static enum waker ask_file(const struct waker_query *query)
{
	return lvr_peers_file((int)query->number);
}

#define BY_FILE(fd) (&(struct waker_query){ .ask = ask_file, .number = (fd) })

/** Reading wakes a writer that found no room, so every one of these may wake as well as wait. */
#define TRANSFERS(type, function, parameters, arguments)                                \
	WRAPPER type function parameters;                                               \
	type function parameters                                                        \
	{                                                                               \
		WAITS(OBJECT_FILES, WAIT_WORKS, OBJECT_FILES, NEXT(function) arguments, \
		      BY_FILE(fd));                                                     \
	}

// clang-format off
TRANSFERS(ssize_t, read, (int fd, void *to, size_t size), (fd, to, size))
TRANSFERS(ssize_t, __read_chk, (int fd, void *to, size_t size, size_t room), (fd, to, size, room))
TRANSFERS(ssize_t, readv, (int fd, const struct iovec *to, int count), (fd, to, count))
TRANSFERS(ssize_t, write, (int fd, const void *from, size_t size), (fd, from, size))
TRANSFERS(ssize_t, writev, (int fd, const struct iovec *from, int count), (fd, from, count))
TRANSFERS(int, eventfd_read, (int fd, eventfd_t *to), (fd, to))
TRANSFERS(int, eventfd_write, (int fd, eventfd_t value), (fd, value))

#define POSITIONED(suffix) \
TRANSFERS(ssize_t, pread##suffix, (int fd, void *to, size_t size, off_t at), (fd, to, size, at)) \
TRANSFERS(ssize_t, __pread##suffix##_chk, (int fd, void *to, size_t size, off_t at, size_t room), \
	  (fd, to, size, at, room)) \
TRANSFERS(ssize_t, pwrite##suffix, (int fd, const void *from, size_t size, off_t at), \
	  (fd, from, size, at)) \
TRANSFERS(ssize_t, preadv##suffix, (int fd, const struct iovec *to, int count, off_t at), \
	  (fd, to, count, at)) \
TRANSFERS(ssize_t, pwritev##suffix, (int fd, const struct iovec *from, int count, off_t at), \
	  (fd, from, count, at)) \
TRANSFERS(ssize_t, sendfile##suffix, (int fd, int from, off_t *at, size_t size), \
	  (fd, from, at, size)) \
TRANSFERS(int, ftruncate##suffix, (int fd, off_t size), (fd, size))
POSITIONED()
POSITIONED(64)

TRANSFERS(int, fsync, (int fd), (fd))
TRANSFERS(int, fdatasync, (int fd), (fd))
TRANSFERS(int, sync_file_range, (int fd, off64_t at, off64_t size, unsigned flags),
	  (fd, at, size, flags))
TRANSFERS(ssize_t, splice, (int fd, off64_t *at, int to, off64_t *to_at, size_t size, unsigned flags),
	  (fd, at, to, to_at, size, flags))

TRANSFERS(ssize_t, recv, (int fd, void *to, size_t size, int flags), (fd, to, size, flags))
TRANSFERS(ssize_t, __recv_chk, (int fd, void *to, size_t size, size_t room, int flags),
	  (fd, to, size, room, flags))
TRANSFERS(ssize_t, recvfrom, (int fd, void *to, size_t size, int flags, __SOCKADDR_ARG peer,
	  socklen_t *peer_size), (fd, to, size, flags, peer, peer_size))
TRANSFERS(ssize_t, __recvfrom_chk, (int fd, void *to, size_t size, size_t room, int flags,
	  void *peer, socklen_t *peer_size), (fd, to, size, room, flags, peer, peer_size))
TRANSFERS(ssize_t, recvmsg, (int fd, struct msghdr *to, int flags), (fd, to, flags))
TRANSFERS(int, recvmmsg, (int fd, struct mmsghdr *to, unsigned count, int flags,
	  struct timespec *timeout), (fd, to, count, flags, timeout))
TRANSFERS(ssize_t, send, (int fd, const void *from, size_t size, int flags), (fd, from, size, flags))
TRANSFERS(ssize_t, sendto, (int fd, const void *from, size_t size, int flags,
	  __CONST_SOCKADDR_ARG peer, socklen_t peer_size), (fd, from, size, flags, peer, peer_size))
TRANSFERS(ssize_t, sendmsg, (int fd, const struct msghdr *from, int flags), (fd, from, flags))
TRANSFERS(int, sendmmsg, (int fd, struct mmsghdr *from, unsigned count, int flags),
	  (fd, from, count, flags))
TRANSFERS(int, accept, (int fd, __SOCKADDR_ARG peer, socklen_t *size), (fd, peer, size))
TRANSFERS(int, accept4, (int fd, __SOCKADDR_ARG peer, socklen_t *size, int flags),
	  (fd, peer, size, flags))
// clang-format on

static int with_port(int fd, int result)
{
	if (lvr_shm)
		lvr_peers_add_socket(fd);
	return result;
}

WRAPPER int connect(int fd, __CONST_SOCKADDR_ARG peer, socklen_t size)
{
	WAITS(OBJECT_FILES, WAIT_WORKS, OBJECT_FILES, with_port(fd, NEXT(connect)(fd, peer, size)),
	      BY_FILE(fd));
}

WRAPPER int bind(int fd, __CONST_SOCKADDR_ARG address, socklen_t size)
{
	return with_port(fd, NEXT(bind)(fd, address, size));
}

WRAPPER int listen(int fd, int backlog)
{
	return with_port(fd, NEXT(listen)(fd, backlog));
}

WRAPPER int shutdown(int fd, int how)
{
	SIGNALS(OBJECT_FILES, NEXT(shutdown)(fd, how));
}

WRAPPER int close(int fd)
{
	WAITS(OBJECT_FILES, WAIT_WORKS, NULL, NEXT(close)(fd), BY(OUTSIDE));
}

WRAPPER int msync(void *start, size_t size, int flags)
{
	WAITS(NULL, WAIT_WORKS, NULL, NEXT(msync)(start, size, flags), BY(OUTSIDE));
}

WRAPPER int flock(int fd, int operation)
{
	WAITS(OBJECT_FILES, 0, OBJECT_FILES, NEXT(flock)(fd, operation), BY(IF_SIGNALLED));
}

/** stdio reads and writes by calls that no wrapper can hide. `will` says whether it is about to. */
#define BUFFERS(type, function, parameters, arguments, will)                            \
	WRAPPER type function parameters;                                               \
	type function parameters                                                        \
	{                                                                               \
		if (!stream || !(will))                                                 \
			return NEXT(function) arguments;                                \
		WAITS(OBJECT_FILES, WAIT_WORKS, OBJECT_FILES, NEXT(function) arguments, \
		      BY_FILE(stream->_fileno));                                        \
	}

#define HOLDS(bytes) ((size_t)(stream->_IO_read_end - stream->_IO_read_ptr) >= (bytes))

// clang-format off
BUFFERS(char *, fgets, (char *to, int size, FILE *stream), (to, size, stream), !HOLDS(1))
BUFFERS(char *, __fgets_chk, (char *to, size_t room, int size, FILE *stream),
	(to, room, size, stream), !HOLDS(1))
BUFFERS(size_t, fread, (void *to, size_t size, size_t count, FILE *stream),
	(to, size, count, stream), !HOLDS(size * count))
BUFFERS(size_t, __fread_chk, (void *to, size_t room, size_t size, size_t count, FILE *stream),
	(to, room, size, count, stream), !HOLDS(size * count))
BUFFERS(ssize_t, __getdelim, (char **to, size_t *size, int end, FILE *stream),
	(to, size, end, stream), !HOLDS(1))
BUFFERS(ssize_t, getdelim, (char **to, size_t *size, int end, FILE *stream),
	(to, size, end, stream), !HOLDS(1))
BUFFERS(ssize_t, getline, (char **to, size_t *size, FILE *stream), (to, size, stream), !HOLDS(1))
BUFFERS(int, fgetc, (FILE *stream), (stream), !HOLDS(1))
BUFFERS(int, getc, (FILE *stream), (stream), !HOLDS(1))
BUFFERS(int, fflush, (FILE *stream), (stream), stream->_IO_write_ptr > stream->_IO_write_base)
// clang-format on

// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)
