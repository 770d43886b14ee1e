/*
 * Waiting for processes and signals, and the older ways for processes to talk. See locks.h. The
 * bodies are these, and the includer also defines `static void end_process(struct frame caller)`.
 *
 *   REAPS(is_any, call, pid)   `pid` refers to `result`: 0 if it is unknown, and below 0 for none.
 *   EXCHANGES(call), KILLS(pid, call)
 */
#include "profile/agent/next.h"
#include "profile/agent/stack.h"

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

#define REAPER(type, function, parameters, arguments, is_any, pid) \
	WRAPPER type function parameters                           \
	{                                                          \
		REAPS(is_any, NEXT(function) arguments, pid);      \
	}

#define EXCHANGE(type, function, parameters, arguments) \
	WRAPPER type function parameters                \
	{                                               \
		EXCHANGES(NEXT(function) arguments);    \
	}

#define FOUND(pid) ((pid) > 0 ? (pid) : -1)

// clang-format off
REAPER(pid_t, wait, (int *status), (status), true, FOUND(result))
REAPER(pid_t, waitpid, (pid_t pid, int *status, int options), (pid, status, options), pid <= 0,
       FOUND(result))
REAPER(pid_t, wait3, (int *status, int options, struct rusage *usage), (status, options, usage),
       true, FOUND(result))
REAPER(pid_t, wait4, (pid_t pid, int *status, int options, struct rusage *usage),
       (pid, status, options, usage), pid <= 0, FOUND(result))
REAPER(int, waitid, (idtype_t type, id_t id, siginfo_t *info, int options), (type, id, info, options),
       type == P_ALL || type == P_PGID, result != 0 ? -1 : info ? FOUND(info->si_pid) : 0)
REAPER(int, system, (const char *command), (command), false, 0)
REAPER(int, pclose, (FILE *stream), (stream), false, 0)

EXCHANGE(int, pause, (void), ())
EXCHANGE(int, sigsuspend, (const sigset_t *mask), (mask))
EXCHANGE(int, sigwait, (const sigset_t *set, int *ret), (set, ret))
EXCHANGE(int, sigwaitinfo, (const sigset_t *set, siginfo_t *ret), (set, ret))
EXCHANGE(int, sigtimedwait, (const sigset_t *set, siginfo_t *ret, const struct timespec *timeout),
	 (set, ret, timeout))
EXCHANGE(int, semop, (int id, struct sembuf *steps, size_t count), (id, steps, count))
EXCHANGE(int, semtimedop, (int id, struct sembuf *steps, size_t count,
	 const struct timespec *timeout), (id, steps, count, timeout))
EXCHANGE(int, msgsnd, (int id, const void *from, size_t size, int flags), (id, from, size, flags))
EXCHANGE(ssize_t, msgrcv, (int id, void *to, size_t size, long type, int flags),
	 (id, to, size, type, flags))
EXCHANGE(int, mq_send, (mqd_t queue, const char *from, size_t size, unsigned priority),
	 (queue, from, size, priority))
EXCHANGE(ssize_t, mq_receive, (mqd_t queue, char *to, size_t size, unsigned *priority),
	 (queue, to, size, priority))
// clang-format on

// NOLINTEND(bugprone-macro-parentheses)

WRAPPER int kill(pid_t pid, int number)
{
	KILLS(pid, NEXT(kill)(pid, number));
}

WRAPPER int sigqueue(pid_t pid, int number, const union sigval value)
{
	KILLS(pid, NEXT(sigqueue)(pid, number, value));
}

__attribute__((destructor(101))) static void on_exit_call(void)
{
	end_process(CALLER);
}

WRAPPER void _exit(int status)
{
	end_process(CALLER);
	NEXT(_exit)(status);
	__builtin_unreachable();
}

WRAPPER void _Exit(int status)
{
	_exit(status);
}
