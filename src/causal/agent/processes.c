/* Waiting for processes and signals, and the older ways for processes to talk. */
#include "causal/agent/peers.h"
#include "causal/agent/self.h"

#include <errno.h>
#include <mqueue.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/msg.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-macro-parentheses)

static enum waker ask_process(const struct waker_query *query)
{
	return query->number > 0 ? lvr_peers_process((pid_t)query->number) : WAKER_IF_SIGNALLED;
}

#define REAPS(type, function, parameters, arguments, pid)                              \
	WRAPPER type function parameters                                               \
	{                                                                              \
		lvr_me.children = 0;                                                   \
		WAITS(NULL, 0, OBJECT_PROCESSES, NEXT(function) arguments,             \
		      (&(struct waker_query){ .ask = ask_process, .number = (pid) })); \
	}

#define EXCHANGES(type, function, parameters, arguments)                               \
	WRAPPER type function parameters                                               \
	{                                                                              \
		WAITS(OBJECT_PROCESSES, 0, OBJECT_PROCESSES, NEXT(function) arguments, \
		      result < 0 && errno == EAGAIN ? BY(OUTSIDE) : BY(IF_SIGNALLED)); \
	}

// clang-format off
REAPS(pid_t, wait, (int *status), (status), result)
REAPS(pid_t, waitpid, (pid_t pid, int *status, int options), (pid, status, options), result)
REAPS(pid_t, wait3, (int *status, int options, struct rusage *usage), (status, options, usage),
      result)
REAPS(pid_t, wait4, (pid_t pid, int *status, int options, struct rusage *usage),
      (pid, status, options, usage), result)
REAPS(int, waitid, (idtype_t type, id_t id, siginfo_t *info, int options), (type, id, info, options),
      result == 0 && info ? info->si_pid : 0)
REAPS(int, system, (const char *command), (command), 0)
REAPS(int, pclose, (FILE *stream), (stream), 0)

EXCHANGES(int, pause, (void), ())
EXCHANGES(int, sigsuspend, (const sigset_t *mask), (mask))
EXCHANGES(int, sigwait, (const sigset_t *set, int *ret), (set, ret))
EXCHANGES(int, sigwaitinfo, (const sigset_t *set, siginfo_t *ret), (set, ret))
EXCHANGES(int, sigtimedwait, (const sigset_t *set, siginfo_t *ret, const struct timespec *timeout),
	  (set, ret, timeout))
EXCHANGES(int, semop, (int id, struct sembuf *steps, size_t count), (id, steps, count))
EXCHANGES(int, semtimedop, (int id, struct sembuf *steps, size_t count,
	  const struct timespec *timeout), (id, steps, count, timeout))
EXCHANGES(int, msgsnd, (int id, const void *from, size_t size, int flags), (id, from, size, flags))
EXCHANGES(ssize_t, msgrcv, (int id, void *to, size_t size, long type, int flags),
	  (id, to, size, type, flags))
EXCHANGES(int, mq_send, (mqd_t queue, const char *from, size_t size, unsigned priority),
	  (queue, from, size, priority))
EXCHANGES(ssize_t, mq_receive, (mqd_t queue, char *to, size_t size, unsigned *priority),
	  (queue, to, size, priority))
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

WRAPPER int kill(pid_t pid, int number)
{
	SIGNALS(OBJECT_PROCESSES, NEXT(kill)(pid, number));
}

WRAPPER int sigqueue(pid_t pid, int number, const union sigval value)
{
	SIGNALS(OBJECT_PROCESSES, NEXT(sigqueue)(pid, number, value));
}

__attribute__((destructor(101))) static void end_process(void)
{
	if (!lvr_me.on)
		return;
	lvr_act(CALLER, OBJECT_PROCESSES);
	if (lvr_me.account.rate)
		lvr_account_set_rate(&lvr_me.account, 0);
}

WRAPPER void _exit(int status)
{
	end_process();
	NEXT(_exit)(status);
	__builtin_unreachable();
}

WRAPPER void _Exit(int status)
{
	_exit(status);
}
