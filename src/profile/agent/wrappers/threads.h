/*
 * Condition variables, semaphores, barriers, joins, futexes and sleeps. See locks.h. The bodies:
 *
 *   AWAITS(kind, object, lock, call)      It blocks on `object`, and lets go of `lock` meanwhile.
 *   AWAITS_TIMED(kind, object, lock, deadline, call, timed_out, clock, again)
 *                                         `timed_out` tests `result`; `again` is as in locks.h.
 *   NOTIFIES(kind, object, call)
 *   TAKES(semaphore, call), MEETS(barrier, call), JOINS(thread, call)
 *   SLEEPS(time, is_absolute, call)
 *   FUTEX_WAITS(futex, timeout, call, clock, again)   A `clock` of -1 makes the timeout relative.
 *   FUTEX_LOCKS(futex, call), FUTEX_WAKES(futex, count, call)
 */
#include "profile/agent/agent.h"
#include "profile/agent/next.h"

#include <errno.h>
#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

// NOLINTBEGIN(performance-no-int-to-ptr): threads and futexes are told apart by address.

#define CONDITION_MONOTONIC 2 // __PTHREAD_COND_CLOCK_MONOTONIC_MASK, in glibc's pthreadP.h.

#define FAILED_WITH(error) (result == -1 && errno == (error))

WRAPPER int pthread_cond_wait(pthread_cond_t *condition, pthread_mutex_t *lock)
{
	AWAITS(CALL_CONDITION, condition, lock, NEXT(pthread_cond_wait)(condition, lock));
}

/** No call reads it back, and before glibc 2.30 no wait can name another. */
static inline clockid_t clock_of(pthread_cond_t *condition)
{
	return LOAD(&condition->__data.__wrefs) & CONDITION_MONOTONIC ? CLOCK_MONOTONIC :
									CLOCK_REALTIME;
}

WRAPPER int pthread_cond_timedwait(pthread_cond_t *condition, pthread_mutex_t *lock,
				   const struct timespec *deadline)
{
	__auto_type next = NEXT(pthread_cond_timedwait);
	AWAITS_TIMED(CALL_CONDITION, condition, lock, deadline, next(condition, lock, deadline),
		     result == ETIMEDOUT, clock_of(condition), next(condition, lock, &later));
}

WRAPPER int pthread_cond_clockwait(pthread_cond_t *condition, pthread_mutex_t *lock,
				   clockid_t clock, const struct timespec *deadline)
{
	__auto_type next = NEXT(pthread_cond_clockwait);
	AWAITS_TIMED(CALL_CONDITION, condition, lock, deadline,
		     next(condition, lock, clock, deadline), result == ETIMEDOUT, clock,
		     next(condition, lock, clock, &later));
}

WRAPPER int cnd_wait(cnd_t *condition, mtx_t *lock)
{
	AWAITS(CALL_CONDITION, condition, lock, NEXT(cnd_wait)(condition, lock));
}

WRAPPER int cnd_timedwait(cnd_t *condition, mtx_t *lock, const struct timespec *deadline)
{
	__auto_type next = NEXT(cnd_timedwait);
	AWAITS_TIMED(CALL_CONDITION, condition, lock, deadline, next(condition, lock, deadline),
		     result == thrd_timedout, CLOCK_REALTIME, next(condition, lock, &later));
}

#define NOTIFIER(kind, function, type)                                              \
	WRAPPER int function(type *object) /* NOLINT(bugprone-macro-parentheses) */ \
	{                                                                           \
		NOTIFIES(kind, object, NEXT(function)(object));                     \
	}

NOTIFIER(CALL_SIGNAL, pthread_cond_signal, pthread_cond_t)
NOTIFIER(CALL_BROADCAST, pthread_cond_broadcast, pthread_cond_t)
NOTIFIER(CALL_SIGNAL, cnd_signal, cnd_t)
NOTIFIER(CALL_BROADCAST, cnd_broadcast, cnd_t)
NOTIFIER(CALL_POST, sem_post, sem_t)

WRAPPER int sem_wait(sem_t *semaphore)
{
	TAKES(semaphore, NEXT(sem_wait)(semaphore));
}

WRAPPER int sem_timedwait(sem_t *semaphore, const struct timespec *deadline)
{
	__auto_type next = NEXT(sem_timedwait);
	AWAITS_TIMED(CALL_TAKE, semaphore, NULL, deadline, next(semaphore, deadline),
		     FAILED_WITH(ETIMEDOUT), CLOCK_REALTIME, next(semaphore, &later));
}

WRAPPER int sem_clockwait(sem_t *semaphore, clockid_t clock, const struct timespec *deadline)
{
	__auto_type next = NEXT(sem_clockwait);
	AWAITS_TIMED(CALL_TAKE, semaphore, NULL, deadline, next(semaphore, clock, deadline),
		     FAILED_WITH(ETIMEDOUT), clock, next(semaphore, clock, &later));
}

WRAPPER int pthread_barrier_wait(pthread_barrier_t *barrier)
{
	MEETS(barrier, NEXT(pthread_barrier_wait)(barrier));
}

WRAPPER int pthread_join(pthread_t thread, void **ret)
{
	JOINS((const void *)thread, NEXT(pthread_join)(thread, ret));
}

WRAPPER int thrd_join(thrd_t thread, int *ret)
{
	JOINS((const void *)thread, NEXT(thrd_join)(thread, ret));
}

WRAPPER int pthread_timedjoin_np(pthread_t thread, void **ret, const struct timespec *deadline)
{
	__auto_type next = NEXT(pthread_timedjoin_np);
	AWAITS_TIMED(CALL_JOIN, (const void *)thread, NULL, deadline, next(thread, ret, deadline),
		     result == ETIMEDOUT, CLOCK_REALTIME, next(thread, ret, &later));
}

WRAPPER int nanosleep(const struct timespec *time, struct timespec *left)
{
	SLEEPS(time, false, NEXT(nanosleep)(time, left));
}

WRAPPER int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
			    struct timespec *left)
{
	SLEEPS(time, flags & TIMER_ABSTIME, NEXT(clock_nanosleep)(clock, flags, time, left));
}

WRAPPER int thrd_sleep(const struct timespec *time, struct timespec *left)
{
	SLEEPS(time, false, NEXT(thrd_sleep)(time, left));
}

WRAPPER int usleep(useconds_t time)
{
	SLEEPS((&(struct timespec){ .tv_nsec = time * 1000L }), false, NEXT(usleep)(time));
}

WRAPPER unsigned sleep(unsigned time)
{
	SLEEPS((&(struct timespec){ .tv_sec = time }), false, NEXT(sleep)(time));
}

/** C++20's waits, Rust's locks and many thread pools reach futexes this way. */
WRAPPER long syscall(long number, ...)
{
	long a[6];
	va_list list;
	va_start(list, number);
	for (size_t i = 0; i < ARRAY_SIZE(a); i++)
		a[i] = va_arg(list, long);
	va_end(list);

	long answer;
	if (lvr_agent_syscall(number, a, &answer))
		return answer;
	__auto_type next = NEXT(syscall);
#define WITH(fourth) next(number, a[0], a[1], a[2], fourth, a[4], a[5])
	// As sigprocmask() does; or ticks would pile up, and one might outlive an exec.
	uint64_t mask;
	if (number == SYS_rt_sigprocmask && a[0] != SIG_UNBLOCK && a[1] && a[3] == sizeof(mask)) {
		mask = *(const uint64_t *)a[1] & ~TICK_MASK;
		a[1] = (long)&mask;
	}
	if (number != SYS_futex)
		return WITH(a[3]);

	struct {
		const void *word;
		bool is_shared;
	} futex = { (const void *)a[0], !(a[1] & FUTEX_PRIVATE_FLAG) };
	switch (a[1] & FUTEX_CMD_MASK) {
	case FUTEX_WAIT:
		FUTEX_WAITS(futex, (const struct timespec *)a[3], WITH(a[3]), -1, WITH(&later));
	case FUTEX_WAIT_BITSET:
		FUTEX_WAITS(futex, (const struct timespec *)a[3], WITH(a[3]),
			    a[1] & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC,
			    WITH(&later));
	case FUTEX_LOCK_PI:
	case FUTEX_WAIT_REQUEUE_PI:
		FUTEX_LOCKS(futex, WITH(a[3]));
	default:
		FUTEX_WAKES(futex, (int)a[2], WITH(a[3]));
	}
}

// NOLINTEND(performance-no-int-to-ptr)
