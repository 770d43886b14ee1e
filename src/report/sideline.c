#include "report/sideline.h"

#include "util/nomalloc/intern.h"
#include "util/nomalloc/sys.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_BYTES (64 << 10)

/** It follows the parcel's bytes, or the error's text. So a process that died cannot pass for done.
 */
struct trailer {
	uint64_t size, failed;
};

static _Noreturn void serve(int fd, struct error *(*work)(void *context, struct parcel *ret),
			    void *context)
{
	struct parcel parcel = { 0 };
	const struct error *err = work(context, &parcel);
	struct str body = err ? str_from(err->message) :
				(struct str){ parcel.bytes.items, parcel.bytes.count };
	struct trailer trailer = { body.size, err != NULL };
	_exit(lvr_write(fd, body.data, body.size, -1) ||
	      lvr_write(fd, &trailer, sizeof(trailer), -1));
}

struct error *sideline_start(struct sideline *sideline,
			     struct error *(*work)(void *context, struct parcel *ret),
			     void *context)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) != 0)
		return error_failed("cannot start on %s: %s", sideline->what, strerror(errno));
	sideline->pid = fork();
	int error = errno;
	close(ends[sideline->pid != 0]);
	if (!sideline->pid)
		serve(ends[1], work, context);
	sideline->fd = ends[0];
	if (sideline->pid > 0)
		return NULL;
	close(sideline->fd);
	return error_failed("cannot start on %s: %s", sideline->what, strerror(error));
}

struct error *sideline_finish(struct sideline *sideline, struct parcel *ret)
{
	for (ssize_t got = 1; got > 0; ret->bytes.count += (size_t)GREATER(got, 0)) {
		VECTOR_RESERVE(&ret->bytes, ret->bytes.count + READ_BYTES);
		got = TEMP_FAILURE_RETRY(
			read(sideline->fd, ret->bytes.items + ret->bytes.count, READ_BYTES));
	}
	close(sideline->fd);
	int status = 0;
	TEMP_FAILURE_RETRY(waitpid(sideline->pid, &status, 0));

	struct trailer trailer = { .size = UINT64_MAX };
	if (ret->bytes.count >= sizeof(trailer)) {
		ret->bytes.count -= sizeof(trailer);
		memcpy(&trailer, ret->bytes.items + ret->bytes.count, sizeof(trailer));
	}
	if (trailer.size != ret->bytes.count)
		return error_failed("the process that was making %s ended early%s%s",
				    sideline->what, WIFSIGNALED(status) ? ": " : "",
				    WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "");
	return trailer.failed ? error_failed("%.*s", (int)trailer.size, ret->bytes.items) : NULL;
}
