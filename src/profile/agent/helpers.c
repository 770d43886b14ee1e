/* Calls for which glibc starts a thread of its own. With its first, it takes the ticks' signal. */
#include "profile/agent/agent.h"
#include "profile/agent/next.h"

#include <aio.h>
#include <errno.h>
#include <mqueue.h>
#include <netdb.h>
#include <time.h>

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MAY_START_THREAD(function, parameters, arguments)             \
	WRAPPER int function parameters                               \
	{                                                             \
		int result = NEXT(function) arguments, saved = errno; \
		if (lvr_shm)                                          \
			lvr_ticker_install();                         \
		errno = saved;                                        \
		return result;                                        \
	}

// clang-format off
MAY_START_THREAD(timer_create, (clockid_t clock, struct sigevent *event, timer_t *ret), (clock, event, ret))
MAY_START_THREAD(mq_notify, (mqd_t queue, const struct sigevent *event), (queue, event))
MAY_START_THREAD(getaddrinfo_a, (int mode, struct gaicb *list[], int count, struct sigevent *event),
		 (mode, list, count, event))
MAY_START_THREAD(aio_read, (struct aiocb *request), (request))
MAY_START_THREAD(aio_read64, (struct aiocb64 *request), (request))
MAY_START_THREAD(aio_write, (struct aiocb *request), (request))
MAY_START_THREAD(aio_write64, (struct aiocb64 *request), (request))
MAY_START_THREAD(aio_fsync, (int kind, struct aiocb *request), (kind, request))
MAY_START_THREAD(aio_fsync64, (int kind, struct aiocb64 *request), (kind, request))
MAY_START_THREAD(lio_listio, (int mode, struct aiocb *const list[], int count, struct sigevent *event),
		 (mode, list, count, event))
MAY_START_THREAD(lio_listio64, (int mode, struct aiocb64 *const list[], int count,
		 struct sigevent *event), (mode, list, count, event))
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)
