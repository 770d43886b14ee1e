/*
 * poll, select and epoll. See locks.h. The body is
 *
 *   POLLS(ready, timeout_ns, call, may_repeat, again)
 *
 * `ready` is a struct ready_files, and may refer to `result`. `timeout_ns` is evaluated before the
 * call. If `may_repeat`, `again` waits for `more`, a struct timespec, after a timeout.
 */
#include "profile/agent/next.h"
#include "profile/agent/ready_files.h"

#define NO_TIMEOUT INT64_MAX

static inline int64_t timeout_of(const struct timespec *time)
{
	bool is_finite = time && (uint64_t)time->tv_sec < INT32_MAX;
	return is_finite ? time->tv_sec * NS_PER_S + time->tv_nsec % NS_PER_S : NO_TIMEOUT;
}

static inline int64_t timeout_of_ms(int ms)
{
	return ms < 0 ? NO_TIMEOUT : ms * NS_PER_MS;
}

static inline int64_t timeout_of_timeval(const struct timeval *time)
{
	return timeout_of(time ? &(struct timespec){ time->tv_sec + time->tv_usec / 1000000,
						     time->tv_usec % 1000000 * 1000 } :
				 NULL);
}

static inline bool is_some_time(const struct timespec *time)
{
	return time && (time->tv_sec || time->tv_nsec);
}

#define POLLED ((struct ready_files){ .count = (long)count, .polled = files })
#define SELECTED ((struct ready_files){ .count = count, .in = in, .out = out })
#define EPOLLED ((struct ready_files){ .count = result, .epoll = epoll, .events = events })

WRAPPER int poll(struct pollfd *files, nfds_t count, int timeout)
{
	POLLS(POLLED, timeout_of_ms(timeout), NEXT(poll)(files, count, timeout), timeout,
	      NEXT(ppoll)(files, count, &more, NULL));
}

// NOLINTBEGIN(bugprone-reserved-identifier): what _FORTIFY_SOURCE calls.
WRAPPER int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t room);
int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t room)
{
	POLLS(POLLED, timeout_of_ms(timeout), NEXT(__poll_chk)(files, count, timeout, room),
	      timeout, NEXT(ppoll)(files, count, &more, NULL));
}
// NOLINTEND(bugprone-reserved-identifier)

WRAPPER int ppoll(struct pollfd *files, nfds_t count, const struct timespec *timeout,
		  const sigset_t *mask)
{
	POLLS(POLLED, timeout_of(timeout), NEXT(ppoll)(files, count, timeout, mask),
	      is_some_time(timeout), NEXT(ppoll)(files, count, &more, mask));
}

// A timeout empties the sets, so these two cannot wait again.

WRAPPER int select(int count, fd_set *in, fd_set *out, fd_set *odd, struct timeval *timeout)
{
	POLLS(SELECTED, timeout_of_timeval(timeout), NEXT(select)(count, in, out, odd, timeout),
	      false, 0);
}

WRAPPER int pselect(int count, fd_set *in, fd_set *out, fd_set *odd, const struct timespec *timeout,
		    const sigset_t *mask)
{
	POLLS(SELECTED, timeout_of(timeout), NEXT(pselect)(count, in, out, odd, timeout, mask),
	      false, 0);
}

WRAPPER int epoll_ctl(int epoll, int operation, int fd, struct epoll_event *event)
{
	int result = NEXT(epoll_ctl)(epoll, operation, fd, event);
	if (result == 0 && operation != EPOLL_CTL_DEL)
		lvr_ready_watch(epoll, fd, event);
	return result;
}

/** epoll's own timeouts are in whole milliseconds. */
static inline int epoll_for(int epoll, struct epoll_event *events, int room,
			    const struct timespec *time, const sigset_t *mask)
{
	int ready = NEXT(ppoll)(&(struct pollfd){ epoll, POLLIN, 0 }, 1, time, mask);
	return ready > 0 ? NEXT(epoll_wait)(epoll, events, room, 0) : ready;
}

WRAPPER int epoll_wait(int epoll, struct epoll_event *events, int room, int timeout)
{
	POLLS(EPOLLED, timeout_of_ms(timeout), NEXT(epoll_wait)(epoll, events, room, timeout),
	      timeout, epoll_for(epoll, events, room, &more, NULL));
}

WRAPPER int epoll_pwait(int epoll, struct epoll_event *events, int room, int timeout,
			const sigset_t *mask)
{
	POLLS(EPOLLED, timeout_of_ms(timeout),
	      NEXT(epoll_pwait)(epoll, events, room, timeout, mask), timeout,
	      epoll_for(epoll, events, room, &more, mask));
}

WRAPPER int epoll_pwait2(int epoll, struct epoll_event *events, int room,
			 const struct timespec *timeout, const sigset_t *mask)
{
	POLLS(EPOLLED, timeout_of(timeout), NEXT(epoll_pwait2)(epoll, events, room, timeout, mask),
	      is_some_time(timeout), epoll_for(epoll, events, room, &more, mask));
}
