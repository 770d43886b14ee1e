#include "profile/agent/ready_files.h"

#include "runtime/shm/portable.h"

#define WATCHES_MAX 16384

/**
 * epoll reports the program's own data, not descriptors, so this maps one to the other. After a
 * collision, the descriptor is merely unknown.
 */
static struct watch {
	uint64_t key;
	int fd;
} watches[WATCHES_MAX];

static uint64_t watch_key(int epoll, const struct epoll_event *event)
{
	return hash_mix((uint64_t)epoll + 1, event->data.u64);
}

void lvr_ready_watch(int epoll, int fd, const struct epoll_event *event)
{
	uint64_t key = watch_key(epoll, event);
	watches[key % WATCHES_MAX] = (struct watch){ key, fd };
}

static bool is_ready(const struct ready_files *files, long at, struct ready_file *ret)
{
	if (files->polled) {
		const struct pollfd *polled = &files->polled[at];
		*ret = (struct ready_file){ polled->fd, polled->revents != POLLOUT };
		return polled->revents;
	}
	if (files->events) {
		uint64_t key = watch_key(files->epoll, &files->events[at]);
		const struct watch *watch = &watches[key % WATCHES_MAX];
		*ret = (struct ready_file){ watch->key == key ? watch->fd : -1,
					    files->events[at].events != EPOLLOUT };
		return true;
	}
	if (at >= FD_SETSIZE)
		return false;
	*ret = (struct ready_file){ (int)at, files->in && FD_ISSET(at, files->in) };
	return ret->is_readable || (files->out && FD_ISSET(at, files->out));
}

bool lvr_ready_next(struct ready_files *files, struct ready_file *ret)
{
	while (files->next < files->count) {
		if (is_ready(files, files->next++, ret))
			return true;
	}
	return false;
}
