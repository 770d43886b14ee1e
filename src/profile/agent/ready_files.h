/* The descriptors that poll, select or epoll has found ready. */
#ifndef LEVER_PROFILE_AGENT_READY_FILES_H
#define LEVER_PROFILE_AGENT_READY_FILES_H

#include <poll.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/select.h>

/** The arguments of one of the three. */
struct ready_files {
	long count;
	const struct pollfd *polled;
	const fd_set *in, *out;
	int epoll;
	const struct epoll_event *events;
	long next;
};

struct ready_file {
	int fd; // -1 if it is unknown.
	bool is_readable; // Or else there is room to write.
};

/** False after the last. */
bool lvr_ready_next(struct ready_files *files, struct ready_file *ret);

/** Note which descriptor epoll will mean by this event's data. */
void lvr_ready_watch(int epoll, int fd, const struct epoll_event *event);

#endif
