/* What the wrappers of files, pipes and sockets do in an experiment. */
#include "causal/agent/peers.h"
#include "causal/agent/self.h"

#include <stdio.h>

static enum waker ask_file(const struct waker_query *query)
{
	return lvr_peers_file((int)query->number);
}

#define BY_FILE(fd) (&(struct waker_query){ .ask = ask_file, .number = (fd) })

static int with_port(int fd, int result)
{
	if (lvr_shm)
		lvr_peers_add_socket(fd);
	return result;
}

/** Reading wakes a writer that found no room, so every one of these may wake as well as wait. */
#define USES(fd, call) WAITS(OBJECT_FILES, WAIT_WORKS, OBJECT_FILES, call, BY_FILE(fd))

#define TRANSFERS(fd, transfer, call) USES(fd, call)
#define SPLICES(from, to, size, call) USES(from, call)
#define ACCEPTS(fd, call) USES(fd, call)
#define CONNECTS(fd, peer, size, call) USES(fd, with_port(fd, call))
#define BINDS(fd, call) return with_port(fd, call)
#define SHUTS_DOWN(fd, how, call) SIGNALS(OBJECT_FILES, call)
#define CLOSES(fd, call) WAITS(OBJECT_FILES, WAIT_WORKS, NULL, call, BY(OUTSIDE))
#define SYNCS(call) WAITS(NULL, WAIT_WORKS, NULL, call, BY(OUTSIDE))
#define LOCKS_FILE(fd, call) WAITS(OBJECT_FILES, 0, OBJECT_FILES, call, BY(IF_SIGNALLED))

#include "profile/agent/wrappers/files.h"

// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): glibc chooses the names.

/** stdio reads and writes by calls that no wrapper can hide. `will` says whether it is about to. */
#define BUFFERS(type, function, parameters, arguments, will)     \
	WRAPPER type function parameters;                        \
	type function parameters                                 \
	{                                                        \
		if (!stream || !(will))                          \
			return NEXT(function) arguments;         \
		USES(stream->_fileno, NEXT(function) arguments); \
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
