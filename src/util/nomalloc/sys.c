#include "util/nomalloc/sys.h"

#include "util/nomalloc/own_pages.h"

#include "util/nomalloc/file_kind.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static struct timespec to_timespec(int64_t ns)
{
	return (struct timespec){ ns / NS_PER_S, ns % NS_PER_S };
}

int64_t lvr_monotonic_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void lvr_sleep(int64_t ns)
{
	struct timespec span = to_timespec(ns);
	nanosleep(&span, NULL);
}

void *lvr_pages(size_t size)
{
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, OWN_PAGES_FD, 0);
	return pages == MAP_FAILED ? NULL : pages;
}

size_t lvr_page_lead(uint64_t position)
{
	return position & (uint64_t)(sysconf(_SC_PAGESIZE) - 1);
}

void lvr_futex_wait(uint32_t *word, uint32_t seen, int64_t ns)
{
	struct timespec span = to_timespec(ns);
	syscall(SYS_futex, word, FUTEX_WAIT, seen, &span, NULL, 0);
}

void lvr_futex_bump(uint32_t *word)
{
	FETCH_ADD(word, 1);
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

static void take_back(int signal)
{
	sigset_t set;
	sigemptyset(&set);
	sigaddset(&set, signal);
	sigtimedwait(&set, NULL, &(struct timespec){ 0 });
}

int lvr_write(int fd, const void *data, size_t size, int64_t offset)
{
	for (size_t done = 0; done < size;) {
		const char *from = (const char *)data + done;
		ssize_t n = offset < 0 ? write(fd, from, size - done) :
					 pwrite(fd, from, size - done, offset + (int64_t)done);
		if (n > 0) {
			done += (size_t)n;
			continue;
		}
		int error = n ? errno : ENOSPC;
		if (error == EINTR)
			continue;
		if (error == EFBIG || error == EPIPE)
			take_back(error == EFBIG ? SIGXFSZ : SIGPIPE);
		return error;
	}
	return 0;
}

ssize_t lvr_read(int fd, void *data, size_t size, uint64_t offset)
{
	size_t done = 0;
	while (done < size) {
		ssize_t n = pread(fd, (char *)data + done, size - done, (off_t)(offset + done));
		if (n == 0)
			break;
		if (n > 0)
			done += (size_t)n;
		else if (errno != EINTR)
			return -errno;
	}
	return (ssize_t)done;
}

bool lvr_read_text(const char *path, char *text, size_t size)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return false;
	ssize_t n = read(fd, text, size - 1);
	close(fd);
	text[GREATER(n, 0)] = '\0';
	return n > 0;
}

const char *lvr_strerror(int error)
{
	if (error == ERROR_OTHER_KIND)
		return "it is another kind of file, which lever will not replace";
	if (error == ERROR_OTHER_KIND_OLD)
		return "its .old is another kind of file, which lever will not replace";
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 32)
	// strerror() may load a message catalogue, with malloc.
	const char *text = strerrordesc_np(error);
	return text ? text : "Unknown error";
#else
	// The C locale is built in, and has no catalogue.
	return strerror_l(error, newlocale(LC_ALL_MASK, "C", (locale_t)0));
#endif
}
