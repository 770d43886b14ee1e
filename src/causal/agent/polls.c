/* poll, select and epoll. A wait was ended by a peer if a peer is behind any file that is ready. */
#include "causal/agent/peers.h"
#include "causal/agent/self.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#define JUDGED_MAX 8
#define WATCHES_MAX 16384

/**
 * epoll reports the program's own data, not descriptors, so this maps one to the other. After a
 * collision, what ended a wait is merely unknown.
 */
static struct watch {
	uint64_t key;
	int fd;
} watches[WATCHES_MAX];

/** What ended a wait, given one more file that is ready. A peer behind any of them decides. */
static enum waker with_file(enum waker so_far, int fd)
{
	enum waker waker = so_far == WAKER_PEER ? WAKER_PEER : lvr_peers_file(fd);
	return waker == WAKER_OUTSIDE ? so_far : waker;
}

static enum waker ask_poll(const struct waker_query *query)
{
	const struct pollfd *files = query->data;
	enum waker waker = WAKER_OUTSIDE;
	for (long i = 0, judged = 0; i < query->number && judged < JUDGED_MAX; i++) {
		if (files[i].revents && ++judged)
			waker = with_file(waker, files[i].fd);
	}
	return waker;
}

/** `again` waits for `more`, once the time has run out in real time but not in virtual time. */
#define POLLS(call, may_time_out, again, query)                                                   \
	do {                                                                                      \
		if (!lvr_me.on)                                                                   \
			return (call);                                                            \
		lvr_act(CALLER, NULL);                                                            \
		lvr_wait(WAIT_WORKS, OBJECT_FILES, NULL);                                         \
		int result = (call);                                                              \
		for (struct timespec more; !result && (may_time_out) && lvr_overtime(-1, &more);) \
			result = (again);                                                         \
		lvr_woke(result > 0 ? (query) : BY(OUTSIDE));                                     \
		return result;                                                                    \
	} while (0)

#define BY_POLL (&(struct waker_query){ .ask = ask_poll, .number = (long)count, .data = files })

static bool is_some_time(const struct timespec *time)
{
	return time && (time->tv_sec || time->tv_nsec);
}

WRAPPER int poll(struct pollfd *files, nfds_t count, int timeout)
{
	POLLS(NEXT(poll)(files, count, timeout), timeout, NEXT(ppoll)(files, count, &more, NULL),
	      BY_POLL);
}

// NOLINTBEGIN(bugprone-reserved-identifier): what _FORTIFY_SOURCE calls.
WRAPPER int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t room);
int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t room)
{
	POLLS(NEXT(__poll_chk)(files, count, timeout, room), timeout,
	      NEXT(ppoll)(files, count, &more, NULL), BY_POLL);
}
// NOLINTEND(bugprone-reserved-identifier)

WRAPPER int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
		  const sigset_t *mask)
{
	POLLS(NEXT(ppoll)(files, count, timeout, mask), is_some_time(timeout),
	      NEXT(ppoll)(files, count, &more, mask), BY_POLL);
}

static enum waker ask_select(const struct waker_query *query)
{
	fd_set *const *sets = query->data;
	enum waker waker = WAKER_OUTSIDE;
	for (int fd = 0, judged = 0; fd < LESSER(query->number, FD_SETSIZE) && judged < JUDGED_MAX;
	     fd++) {
		if (((sets[0] && FD_ISSET(fd, sets[0])) || (sets[1] && FD_ISSET(fd, sets[1]))) &&
		    ++judged)
			waker = with_file(waker, fd);
	}
	return waker;
}

#define BY_SELECT               \
	(&(struct waker_query){ \
		.ask = ask_select, .number = count, .data = (fd_set *[]){ in, out } })

// A timeout empties the sets, so these two sleep their debt off instead of waiting again.

WRAPPER int select(int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *timeout)
{
	POLLS(NEXT(select)(count, in, out, odd, timeout), false, 0, BY_SELECT);
}

WRAPPER int pselect(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout,
		    const sigset_t *mask)
{
	POLLS(NEXT(pselect)(count, in, out, odd, timeout, mask), false, 0, BY_SELECT);
}

static uint64_t watch_key(int epoll, const struct epoll_event *event)
{
	return hash_mix((uint64_t)epoll + 1, event->data.u64);
}

WRAPPER int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
	int result = NEXT(epoll_ctl)(epoll, operation, fd, event);
	if (result == 0 && operation != EPOLL_CTL_DEL) {
		uint64_t key = watch_key(epoll, event);
		watches[key % WATCHES_MAX] = (struct watch){ key, fd };
	}
	return result;
}

struct ready {
	int epoll;
	const struct epoll_event *events;
};

static enum waker ask_epoll(const struct waker_query *query)
{
	const struct ready *ready = query->data;
	enum waker waker = WAKER_OUTSIDE;
	for (long i = 0; i < LESSER(query->number, JUDGED_MAX); i++) {
		uint64_t key = watch_key(ready->epoll, &ready->events[i]);
		const struct watch *watch = &watches[key % WATCHES_MAX];
		waker = with_file(waker, watch->key == key ? watch->fd : -1);
	}
	return waker;
}

/** epoll's own timeouts are in whole milliseconds. */
static int epoll_for(int epoll, struct epoll_event *events, int room, const struct timespec *time,
		     const sigset_t *mask)
{
	int ready = NEXT(ppoll)(&(struct pollfd){ epoll, POLLIN, 0 }, 1, time, mask);
	return ready > 0 ? NEXT(epoll_wait)(epoll, events, room, 0) : ready;
}

#define BY_EPOLL                \
	(&(struct waker_query){ \
		.ask = ask_epoll, .number = result, .data = &(struct ready){ epoll, events } })

WRAPPER int epoll_wait(int epoll, struct epoll_event *events, int room, int timeout)
{
	POLLS(NEXT(epoll_wait)(epoll, events, room, timeout), timeout,
	      epoll_for(epoll, events, room, &more, NULL), BY_EPOLL);
}

WRAPPER int epoll_pwait(int epoll, struct epoll_event *events, int room, int timeout,
			const sigset_t *mask)
{
	POLLS(NEXT(epoll_pwait)(epoll, events, room, timeout, mask), timeout,
	      epoll_for(epoll, events, room, &more, mask), BY_EPOLL);
}

WRAPPER int epoll_pwait2(int epoll, struct epoll_event *events, int room,
			 const struct timespec *timeout, const sigset_t *mask)
{
	POLLS(NEXT(epoll_pwait2)(epoll, events, room, timeout, mask), is_some_time(timeout),
	      epoll_for(epoll, events, room, &more, mask), BY_EPOLL);
}
