#include "profile/agent/recorder/descriptors.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DESCRIPTORS_MAX 65536
#define TRUSTED_NS (100 * NS_PER_MS) // A descriptor can be closed in ways that no wrapper sees.
#define NAME_BYTES_MAX 1024

/** Threads that race for one write the same, unless the program itself has a race. */
static struct known {
	struct descriptor about;
	int fd;
	uint32_t era;
	int64_t expires; // 0 if it is forgotten.
	uint64_t inode;
} table[DESCRIPTORS_MAX];
static uint32_t era;

static void log_name(struct recorder *self, uint64_t object, const char *text, size_t size)
{
	struct log_name name = { { .type = LOG_NAME }, object };
	if (size)
		lvr_stream_add(self, &name.head, sizeof(name), text, size + 1);
}

/** /proc/self/FOLDER/FD, at the start of the recorder's text. */
static const char *proc_path(struct recorder *self, const char *folder, int fd)
{
	char *end = stpcpy(stpcpy(self->text, "/proc/self/"), folder), digits[12],
	     *first = digits + sizeof(digits);
	*--first = '\0';
	do
		*--first = (char)('0' + fd % 10);
	while (fd /= 10);
	stpcpy(end, first);
	return self->text;
}

static void log_path(struct recorder *self, int fd, struct descriptor *about)
{
	char *path = self->text + PATH_MAX;
	about->is_named = true;
	ssize_t size =
		lvr_is_filtered() ? 0 : readlink(proc_path(self, "fd/", fd), path, NAME_BYTES_MAX);
	if (size <= 0)
		return;
	path[size] = '\0';
	log_name(self, about->in, path, (size_t)size);
}

/** An eventfd, a timerfd or the like. They all have one inode. */
static void describe_anonymous(struct recorder *self, int fd, struct descriptor *about)
{
	static const char counter[] = "eventfd-count:", id[] = "eventfd-id:";
	char *text = self->text + PATH_MAX;
	about->in = about->out = (uint64_t)fd * 8 + 1; // No object has an odd address.
	if (!lvr_read_text(proc_path(self, "fdinfo/", fd), text, NAME_BYTES_MAX))
		return;
	const char *number = strstr(text, id);
	if (number)
		about->in = about->out =
			hash_mix(strtoull(number + strlen(id), NULL, 10), MEDIUM_COUNTER) |
			OBJECT_SHARED;
	about->medium = strstr(text, counter)	 ? MEDIUM_COUNTER :
			strstr(text, "clockid:") ? MEDIUM_TIMER :
						   MEDIUM_FILE;
}

/** False if the answer may soon change. */
static bool describe(struct recorder *self, int fd, const struct stat *status,
		     struct descriptor *about)
{
	uint64_t object = hash_mix(status->st_dev, status->st_ino) | OBJECT_SHARED;
	*about = (struct descriptor){ .in = object, .out = object };
	if (S_ISSOCK(status->st_mode)) {
		char *name = self->text;
		bool is_final = lvr_socket_describe(fd, status->st_ino, about, name);
		log_name(self, about->in, name, strlen(name));
		log_name(self, about->out, name, about->in == about->out ? 0 : strlen(name));
		return is_final;
	}
	if (S_ISFIFO(status->st_mode))
		about->medium = MEDIUM_PIPE;
	else if (!(status->st_mode & S_IFMT))
		describe_anonymous(self, fd, about);
	// A thread may wait for a terminal for good. A file is named when a call is slow.
	if (about->medium == MEDIUM_FILE && !S_ISREG(status->st_mode))
		log_path(self, fd, about);
	return true;
}

static void refresh(struct recorder *self, int fd, struct known *known, int64_t now)
{
	SLOW_WORK;
	struct stat status;
	struct known fresh = *known;
	bool is_final = true;
	if (!lvr_calls_begin())
		return;
	if (fstat(fd, &status) != 0) {
		*known = (struct known){ .fd = fd };
	} else {
		if (fresh.fd != fd || !fresh.expires || fresh.inode != status.st_ino ||
		    (fresh.era != LOAD(&era) && !(status.st_mode & S_IFMT)))
			is_final = describe(self, fd, &status, &fresh.about);
		if (fresh.about.medium == MEDIUM_PIPE && !lvr_is_filtered())
			fresh.about.capacity = GREATER(fcntl(fd, F_GETPIPE_SZ), 0);
		*known = (struct known){ fresh.about, fd, LOAD(&era),
					 is_final ? now + TRUSTED_NS : 0, status.st_ino };
	}
	lvr_calls_end();
}

static struct descriptor look_up(int fd, bool is_written, bool wants_name)
{
	struct recorder *self = lvr_call_recorder;
	if (fd < 0 || !recorder_enter(self))
		return (struct descriptor){ 0 };
	struct known *known = &table[fd % DESCRIPTORS_MAX];
	int64_t now = recorder_now(self);
	if (UNLIKELY(known->fd != fd || now >= known->expires || known->era != LOAD(&era)))
		refresh(self, fd, known, now);
	if (is_written && !known->about.is_written)
		known->about.is_written = true;
	if (wants_name && known->about.in && !known->about.is_named && lvr_calls_begin()) {
		SLOW_WORK;
		log_path(self, fd, &known->about);
		lvr_calls_end();
	}
	struct descriptor about = known->about;
	recorder_leave(self);
	return about;
}

struct descriptor lvr_descriptor(int fd)
{
	return look_up(fd, false, false);
}

struct descriptor lvr_descriptor_for_writing(int fd)
{
	return look_up(fd, true, false);
}

uint64_t lvr_descriptor_name(int fd)
{
	return look_up(fd, false, true).in;
}

struct descriptor lvr_descriptor_forget(int fd)
{
	struct known *known = &table[(unsigned)fd % DESCRIPTORS_MAX];
	if (known->fd != fd || !known->expires)
		return (struct descriptor){ 0 };
	known->expires = 0;
	return known->about;
}

void lvr_descriptors_forget_all(void)
{
	FETCH_ADD(&era, 1);
}
